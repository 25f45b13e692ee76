// Uses the docs site as a reader does. Usage: node site.cts CHROMIUM SITE SCREENSHOTS
// It is CommonJS because only that finds packages through NODE_PATH.
import type { Page } from "playwright-core";

const assert: typeof import("node:assert/strict") = require("node:assert/strict");
const fs: typeof import("node:fs") = require("node:fs");
const url: typeof import("node:url") = require("node:url");
const playwright: typeof import("playwright-core") = require("playwright-core");

const [executablePath, site, screenshots] = process.argv.slice(2);
const root = url.pathToFileURL(`${site}/`).href;

const HA_RULE = "resources/proxmox_harule.html";
const ADMIN_CLUSTER = "resources/google_gkeonprem_bare_metal_admin_cluster.html";
const LANGUAGES = ["HCL", "TypeScript", "Python", "Go", "Java", "C#", "YAML"];
const SCREENS = { wide: { width: 1400, height: 1000 }, narrow: { width: 375, height: 800 } };

async function choose(page: Page, language: string): Promise<void> {
    await page.getByLabel("Language of names and examples").selectOption({ label: language });
}

function visibleText(page: Page, selector: string): Promise<string> {
    return page.locator(selector).innerText();
}

async function searchesForANameInAnyLanguage(page: Page): Promise<void> {
    for (const query of ["proxmox_haresource max_relocate", "maxRelocate"]) {
        await page.goto(`${root}index.html`);
        await page.getByLabel("Toggle Searchbar").click();
        await page.getByRole("searchbox").pressSequentially(query);
        await page.locator('#mdbook-searchresults a[href*="resources/proxmox_haresource.html"]').first().click();
        await page.waitForURL(/proxmox_haresource/);
        assert.equal(await visibleText(page, "main h1"), "HA resource");
    }
}

async function remembersTheLanguage(page: Page): Promise<void> {
    await page.goto(root + HA_RULE);
    assert.match(await visibleText(page, "main"), /resource "proxmox_harule"/);
    await choose(page, "TypeScript");
    assert.match(await visibleText(page, "main"), /new proxmoxve\.Harule\(/);
    assert.doesNotMatch(await visibleText(page, "main"), /proxmox_harule|import com\.pulumi/);

    await page.goto(`${root}resources/proxmox_haresource.html`);
    assert.equal(await page.locator("#language").inputValue(), "typescript");
    assert.match(await visibleText(page, "#attribute-max_restart .head"), /^maxRestart /);
    await choose(page, "Go");
    assert.match(await visibleText(page, "#attribute-max_restart .head"), /^MaxRestart /);
}

async function followsANestedBlocksLink(page: Page): Promise<void> {
    await page.goto(root + ADMIN_CLUSTER);
    await page.locator("#attribute-load_balancer .kind a").click();
    await page.locator("#attribute-load_balancer-vip_config .kind a").click();
    const heading = page.locator(":target");
    assert.equal(await heading.innerText(), "VIP config");
    const top = (await heading.boundingBox())?.y ?? -1;
    assert.ok(top >= 0 && top < SCREENS.wide.height, "the block is not in view");
}

async function followsTheSystemsDarkMode(page: Page): Promise<void> {
    for (const colorScheme of ["dark", "light"] as const) {
        await page.emulateMedia({ colorScheme });
        await page.goto(root + HA_RULE);
        const color = await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
        assert.equal(Number(color.match(/\d+/)?.[0]) < 128, colorScheme === "dark", color);
    }
}

// Each language shows the same sections, attributes and code blocks, within a phone's width.
async function losesNothingInAnyLanguage(page: Page, file: string): Promise<void> {
    await page.goto(root + file);
    const views = [];
    // The manual is the same in every language.
    for (const language of file.includes("/") ? LANGUAGES : ["HCL"]) {
        await choose(page, language);
        views.push(await page.evaluate(() => ({
            parts: [...document.querySelectorAll("main :is(h2, h3, h4, pre, .entry)")]
                .filter((part) => part.checkVisibility())
                .map((part) => part.tagName + part.id),
            fits: [...document.querySelectorAll("html, .content")].every((box) => box.scrollWidth <= box.clientWidth),
        })));
        assert.deepEqual(views.at(-1), { parts: views[0].parts, fits: true }, `${file} in ${language}`);
    }
}

function pagesToCheck(): string[] {
    const all = fs.readdirSync(site, { recursive: true, encoding: "utf8" });
    const isSampled = (file: string) => !file.includes("/") || [HA_RULE, ADMIN_CLUSTER].includes(file);
    return all
        .filter((file) => file.endsWith(".html") && !["toc.html", "404.html"].includes(file))
        .filter((file) => process.env.IRONBRIDGE_TEST_ALL === "1" || isSampled(file));
}

async function main(): Promise<void> {
    const browser = await playwright.chromium.launch({ executablePath });
    const problems: string[] = [];
    const open = async (viewport: { width: number; height: number }): Promise<Page> => {
        const page = await browser.newPage({ viewport, offline: true, reducedMotion: "reduce" });
        page.on("pageerror", (error) => problems.push(`${page.url()}: ${error.message}`));
        page.on("request", (request) => {
            if (!request.url().startsWith(root)) problems.push(`${page.url()} asks for ${request.url()}`);
        });
        return page;
    };
    try {
        for (const [screen, viewport] of Object.entries(SCREENS)) {
            const page = await open(viewport);
            for (const [name, file] of Object.entries({ "ha-rule": HA_RULE, "admin-cluster": ADMIN_CLUSTER })) {
                await page.goto(root + file);
                await page.screenshot({ path: `${screenshots}/${name}-${screen}.png`, fullPage: true });
            }
        }
        const uses = [searchesForANameInAnyLanguage, remembersTheLanguage, followsANestedBlocksLink, followsTheSystemsDarkMode];
        for (const use of uses) await use(await open(SCREENS.wide));
        const phone = await open(SCREENS.narrow);
        for (const file of pagesToCheck()) await losesNothingInAnyLanguage(phone, file);
        assert.deepEqual(problems, []);
    } finally {
        await browser.close();
    }
}

void main();

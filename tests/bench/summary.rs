//! The table and the chart for the manual, from all rows measured so far.

use std::fmt::Write;

use ironbridge_tests::write_file;

use crate::results::{COLUMNS, PHASES, Phase, Row, folder};
use crate::sweep;

const COLOURS: [&str; 3] = ["#2b7bba", "#e08e0b", "#4a9c5d"];
/// In pixels: the labels' width, a gain of 1x, and one bar's height.
const LEFT: f64 = 330.0;
const UNIT: f64 = 44.0;
const BAR: usize = 9;
const WIDEST_GAIN: f64 = 9.0;

pub fn publish() {
    let mut rows = Row::all();
    rows.retain(|row| !row.name.starts_with(sweep::GROUP));
    let mut means = String::new();
    for (engines, is_pulumi) in [("Terraform and OpenTofu", false), ("Pulumi", true)] {
        let own =
            rows.iter().filter(|it| it.counts_in_mean && it.name.ends_with("pulumi") == is_pulumi);
        let phases = || own.clone().flat_map(|row| &row.phases);
        let gains = Vec::from_iter(phases().filter_map(Phase::gain));
        let best = Vec::from_iter(phases().filter_map(Phase::gain_at_floor));
        if !gains.is_empty() {
            let (mean, best, count) = (geometric_mean(&gains), geometric_mean(&best), gains.len());
            means += &format!(
                "{engines}: a geometric mean of {mean:.1}x over {count} rows; {best:.1}x with each at its floor.\n"
            );
        }
    }
    write_file(&folder().join("table.md"), format!("{means}\n{}", table(&rows)));
    write_file(&folder().join("benchmark.svg"), chart(&rows).expect("a string takes any text"));
    println!("\n{means}The table and the chart are in target/bench.");
}

fn geometric_mean(gains: &[f64]) -> f64 {
    (gains.iter().map(|gain| gain.ln()).sum::<f64>() / gains.len() as f64).exp()
}

fn table(rows: &[Row]) -> String {
    let mut lines = vec![
        format!("workload | phase | {}", COLUMNS.join(" | ")),
        ["---"; COLUMNS.len() + 2].join("|"),
    ];
    for row in rows {
        let names = [format!("{} ({})", row.name.replace('/', ", "), row.rounds)];
        for (at, (title, phase)) in PHASES.iter().zip(&row.phases).enumerate() {
            let name = names.get(at).map_or("", String::as_str);
            lines.push(format!("{name} | {title} | {}", phase.cells().join(" | ")));
        }
    }
    lines.iter().map(|line| format!("| {line} |\n")).collect()
}

fn chart(rows: &[Row]) -> Result<String, std::fmt::Error> {
    let top_of = |row: usize| 44 + row * (PHASES.len() + 1) * BAR;
    let (width, height) = (LEFT + UNIT * (WIDEST_GAIN + 1.0), top_of(rows.len()));
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
"##
    );
    for (at, (title, colour)) in PHASES.iter().zip(COLOURS).enumerate() {
        let x = LEFT + 110.0 * at as f64;
        writeln!(svg, r#"<text x="{x}" y="14" fill="{colour}">■ {title}</text>"#)?;
    }
    for gain in [1.0, 2.0, 4.0, 8.0] {
        let x = LEFT + UNIT * gain;
        writeln!(svg, r##"<path d="M{x} 38V{height}" stroke="#bbb"/>"##)?;
        writeln!(svg, r#"<text x="{x}" y="34" text-anchor="middle">{gain}x</text>"#)?;
    }
    for (at, row) in rows.iter().enumerate() {
        let (x, y, name) = (LEFT - 8.0, top_of(at) + 2 * BAR, row.name.replace('/', ", "));
        writeln!(svg, r#"<text x="{x}" y="{y}" text-anchor="end">{name}</text>"#)?;
        for (step, (phase, colour)) in row.phases.iter().zip(COLOURS).enumerate() {
            let Some(gain) = phase.gain() else { continue };
            let (y, length) = (top_of(at) + step * BAR, UNIT * gain.min(WIDEST_GAIN));
            writeln!(
                svg,
                r#"<rect x="{LEFT}" y="{y}" width="{length:.0}" height="8" fill="{colour}"/>"#
            )?;
            let (x, y) = (LEFT + length + 3.0, y + 8);
            writeln!(svg, r#"<text x="{x:.0}" y="{y}" font-size="9">{gain:.1}</text>"#)?;
        }
    }
    Ok(svg + "</svg>\n")
}

"""Packs a built binary for release: python dist.py BINARY FOLDER."""

import hashlib
import io
import json
import platform
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
DOCUMENTS = ["LICENSE", "README.md", "CHANGELOG.md"]
COMPLETIONS = {
    "bash": "ironbridge.bash",
    "zsh": "_ironbridge",
    "fish": "ironbridge.fish",
}
SYSTEM = platform.system().lower()
PROCESSOR = platform.machine().replace("x86_64", "amd64").replace("aarch64", "arm64")

# File name to content. Only the first is the program.
type Files = dict[str, bytes]


def output_of(binary: Path, *arguments: str) -> bytes:
    """Run the binary."""
    return subprocess.run([binary, *arguments], check=True, capture_output=True).stdout


def mode_at(position: int) -> int:
    """Give the permissions of an archive's member."""
    return 0o755 if position == 0 else 0o644


def write_tar(path: Path, files: Files) -> None:
    """Write an archive that names no user and no time."""
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        for position, (name, content) in enumerate(files.items()):
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), mode_at(position)
            archive.addfile(member, io.BytesIO(content))


def write_zip(path: Path, files: Files) -> None:
    """Write an archive that names no time."""
    with zipfile.ZipFile(path, "w") as archive:
        for position, (name, content) in enumerate(files.items()):
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100000 | mode_at(position)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)


def write_checksums(path: Path, files: list[Path]) -> None:
    """Write what `sha256sum --check` and the registries read."""
    lines = [
        f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n"
        for file in files
    ]
    path.write_text("".join(lines))


def main(binary: Path, folder: Path) -> None:
    """Write the program's archive, and each cloud's for Terraform and for Pulumi."""
    folder.mkdir(parents=True, exist_ok=True)
    program = binary.read_bytes()
    version = output_of(binary, "--version").decode().split()[-1]
    documents = {name: (REPOSITORY / name).read_bytes() for name in DOCUMENTS}
    licence = {"LICENSE": documents["LICENSE"]}

    completions = {
        f"completions/{name}": output_of(binary, "completions", shell)
        for shell, name in COMPLETIONS.items()
    }
    archives = [folder / f"ironbridge_{version}_{SYSTEM}_{PROCESSOR}.tar.gz"]
    write_tar(archives[0], {"ironbridge": program, **documents, **completions})

    for schema in sorted((REPOSITORY / "schemas/terraform").glob("*.json")):
        provider = f"terraform-provider-{schema.stem}"
        package = folder / f"{provider}_{version}_{SYSTEM}_{PROCESSOR}.zip"
        write_zip(package, {f"{provider}_v{version}": program, **licence})
        manifest = folder / f"{provider}_{version}_manifest.json"
        protocols = {"version": 1, "metadata": {"protocol_versions": ["6.0"]}}
        manifest.write_text(json.dumps(protocols) + "\n")
        write_checksums(
            folder / f"{provider}_{version}_SHA256SUMS", [package, manifest]
        )

        pulumi = json.loads(output_of(binary, "schema", "pulumi", schema.stem))
        plugin = f"pulumi-resource-{pulumi['name']}"
        archives.append(
            folder / f"{plugin}-v{pulumi['version']}-{SYSTEM}-{PROCESSOR}.tar.gz"
        )
        write_tar(archives[-1], {plugin: program, **licence})

    write_checksums(folder / f"ironbridge_{version}_SHA256SUMS", archives)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))

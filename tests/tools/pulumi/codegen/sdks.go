package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

func writeSDKs(schemaFile, folder string) error {
	var spec schema.PackageSpec
	if err := readJSON(schemaFile, &spec); err != nil {
		return err
	}
	for name, language := range languages {
		if language.sdk == nil {
			continue
		}
		loaded, err := language.load(spec)
		if err != nil {
			return fmt.Errorf("%s: %w", schemaFile, err)
		}
		generated, err := language.sdk(loaded)
		if err != nil {
			return fmt.Errorf("the %s SDK of %s: %w", name, spec.Name, err)
		}
		if err := replaceFolder(filepath.Join(folder, spec.Name, name), generated); err != nil {
			return err
		}
	}
	return nil
}

func replaceFolder(folder string, contents files) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	for name, content := range contents {
		file := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

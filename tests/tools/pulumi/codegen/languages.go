package main

import (
	"github.com/hashicorp/hcl/v2"
	dotnet "github.com/pulumi/pulumi-dotnet/pulumi-language-dotnet/v3/codegen"
	"github.com/pulumi/pulumi-java/pkg/codegen/java"
	"github.com/pulumi/pulumi/pkg/v3/codegen"
	golang "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/pcl"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// The generated files name this as their origin.
const tool = "Ironbridge's `make sdks`"

type files = map[string][]byte

type language struct {
	// schemaKey is what a schema's `language` section calls it.
	schemaKey string
	importer  schema.Language
	names     codegen.DocLanguageHelper
	program   func(*pcl.Program) (files, hcl.Diagnostics, error)
	sdk       func(*loader) (files, error)
}

var languages = map[string]language{
	"typescript": {
		"nodejs", nodejs.Importer, nodejs.DocLanguageHelper{}, nodejs.GenerateProgram,
		func(l *loader) (files, error) { return nodejs.GeneratePackage(tool, l.pkg, nil, nil, false, l) },
	},
	"python": {
		"python", python.Importer, python.DocLanguageHelper{}, python.GenerateProgram,
		func(l *loader) (files, error) { return python.GeneratePackage(tool, l.pkg, nil, l) },
	},
	"go": {
		"go", golang.Importer, golang.DocLanguageHelper{}, golang.GenerateProgram,
		func(l *loader) (files, error) {
			l.pkg.SupportPack = true // Asks for a go.mod.
			return golang.GeneratePackage(tool, l.pkg, nil)
		},
	},
	"java": {
		"java", java.Importer, java.DocLanguageHelper{}, javaProgram,
		func(l *loader) (files, error) { return java.GeneratePackage(tool, l.pkg, nil, nil, true, false) },
	},
	// No SDK: its generator downloads a logo.
	"csharp": {"csharp", dotnet.Importer, dotnet.DocLanguageHelper{}, dotnet.GenerateProgram, nil},
}

func (l language) load(spec schema.PackageSpec) (*loader, error) {
	loaded, err := newLoader(spec)
	if err != nil {
		return nil, err
	}
	return loaded, loaded.pkg.ImportLanguages(map[string]schema.Language{l.schemaKey: l.importer})
}

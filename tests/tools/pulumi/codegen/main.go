// Command codegen runs Pulumi's own generators on a package schema, without a language host.
//
//	pulumi-codegen sdks SCHEMA FOLDER   writes the SDKs into FOLDER/<package>/<language>
//	pulumi-codegen translate REQUEST    prints a package's names and examples in every language
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

func main() {
	var err error
	switch arguments := os.Args[1:]; {
	case len(arguments) == 3 && arguments[0] == "sdks":
		err = writeSDKs(arguments[1], arguments[2])
	case len(arguments) == 2 && arguments[0] == "translate":
		err = translate(arguments[1])
	default:
		err = errors.New("usage: pulumi-codegen sdks SCHEMA FOLDER | translate REQUEST")
	}
	if err != nil {
		// Pulumi silences the standard logger.
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func readJSON(file string, into any) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// A loader knows one package, so that nothing looks for a plugin.
type loader struct{ pkg *schema.Package }

// Generators change the package that they are given, so each needs a loader of its own.
func newLoader(spec schema.PackageSpec) (*loader, error) {
	var l loader
	pkg, problems, err := schema.BindSpec(spec, &l, schema.ValidationOptions{})
	if err != nil {
		return nil, err
	}
	if problems.HasErrors() {
		return nil, problems
	}
	l.pkg = pkg
	return &l, nil
}

func (l *loader) LoadPackage(name string, _ *semver.Version) (*schema.Package, error) {
	if name == "pulumi" {
		return schema.DefaultPulumiPackage, nil
	}
	if l.pkg == nil || name != l.pkg.Name {
		return nil, fmt.Errorf("the package %s is not the one being generated", name)
	}
	return l.pkg, nil
}

func (l *loader) LoadPackageV2(_ context.Context, wanted *schema.PackageDescriptor) (*schema.Package, error) {
	return l.LoadPackage(wanted.Name, nil)
}

func (l *loader) LoadPackageReference(name string, _ *semver.Version) (schema.PackageReference, error) {
	pkg, err := l.LoadPackage(name, nil)
	if err != nil {
		return nil, err
	}
	return pkg.Reference(), nil
}

func (l *loader) LoadPackageReferenceV2(
	_ context.Context, wanted *schema.PackageDescriptor,
) (schema.PackageReference, error) {
	return l.LoadPackageReference(wanted.Name, nil)
}

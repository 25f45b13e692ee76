package main

import (
	"regexp"
	"slices"
	"strings"

	golang "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// namesIn gives what a program in one language calls each property, resource and function.
func namesIn(name string, pkg *schema.Package) (map[string]string, error) {
	helper := languages[name].names
	if name == "go" {
		// It renames functions that collide with a resource, and so must know the package.
		withPackage := golang.DocLanguageHelper{}
		withPackage.GeneratePackagesMap(pkg.Reference(), tool, pkg.Language["go"].(golang.GoPackageInfo))
		helper = withPackage
	}
	qualified := func(token, member string) string {
		module := helper.GetModuleName(pkg.Reference(), pkg.TokenToModule(token))
		// As the examples write it.
		if name == "typescript" || name == "python" || (name == "go" && module == "") {
			module = strings.TrimSuffix(pkg.Name+"."+module, ".")
		}
		return strings.TrimPrefix(module+"."+member, ".")
	}
	names := map[string]string{pkg.Provider.Token: qualified(pkg.Provider.Token, "Provider")}
	properties := slices.Clone(pkg.Provider.InputProperties)
	for _, resource := range pkg.Resources {
		names[resource.Token] = qualified(resource.Token, helper.GetResourceName(resource))
		properties = slices.Concat(properties, resource.InputProperties, resource.Properties)
	}
	for _, function := range pkg.Functions {
		names[function.Token] = qualified(function.Token, helper.GetFunctionName(function))
		if result, isObject := function.ReturnType.(*schema.ObjectType); isObject {
			properties = append(properties, result.Properties...)
		}
	}
	for _, each := range pkg.Types {
		if object, isObject := each.(*schema.ObjectType); isObject {
			properties = append(properties, object.Properties...)
		}
	}
	for _, property := range properties {
		spelled, err := helper.GetPropertyName(property)
		if err != nil {
			return nil, err
		}
		names[property.Name] = spelled
	}
	return names, nil
}

// A Go SDK renames GetX to LookupX where a resource has taken the name. The program generator
// follows it only in part.
func withLookupNames(code string, names map[string]string) string {
	for _, name := range names {
		if module, subject, isRenamed := strings.Cut(name, ".Lookup"); isRenamed {
			old := regexp.MustCompile(`\b` + module + `\.Get` + subject + `(Output|OutputArgs|Result)\b`)
			code = old.ReplaceAllString(code, name+"$1")
		}
	}
	return code
}

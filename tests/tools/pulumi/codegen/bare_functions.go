package main

import (
	"maps"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// Four of the five generators write a broken call for a function that takes no arguments. So they
// are told that it takes an optional one, and the empty arguments are taken out of what they write.

// withStandInArguments also returns the bare functions' names, without `get`.
func withStandInArguments(spec schema.PackageSpec) (schema.PackageSpec, []string) {
	var bare []string
	spec.Functions = maps.Clone(spec.Functions)
	for token, function := range spec.Functions {
		if function.Inputs == nil {
			standIn := schema.PropertySpec{TypeSpec: schema.TypeSpec{Type: "string"}}
			function.Inputs = &schema.ObjectTypeSpec{Properties: map[string]schema.PropertySpec{"id": standIn}}
			spec.Functions[token] = function
			bare = append(bare, strings.TrimPrefix(token[strings.LastIndex(token, ":")+1:], "get"))
		}
	}
	return spec, bare
}

func withoutEmptyArguments(code string, bare []string) string {
	name := "(?:Get|Lookup)?(?:" + strings.Join(bare, "|") + ")"
	for _, mend := range [][2]string{
		{`(_output|\.Invoke)\(, `, "$1("},                                               // Python, C#
		{`(\.get(?:` + strings.Join(bare, "|") + `)Output\()\{\}(?:, )?`, "$1"},         // TypeScript
		{`, \w+\.` + name + `OutputArgs\{\}`, ""},                                       // Go
		{`\(` + name + `Args\.builder\(\)\s*\.build\(\)`, "(InvokeArgs.Empty"},          // Java
		{`import [\w.]+\.` + name + `Args;`, "import com.pulumi.resources.InvokeArgs;"}, // Java
	} {
		code = regexp.MustCompile(mend[0]).ReplaceAllString(code, mend[1])
	}
	return code
}

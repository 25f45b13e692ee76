package main

import (
	"path"
	"regexp"
	"strings"

	golang "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// For a module such as network/linux, the Go and Java program generators import a package that the
// SDK does not have. withNestedModules mends the code for each such resource that source names.
func withNestedModules(language, code, source string, pkg *schema.Package) string {
	for _, resource := range pkg.Resources {
		module := pkg.TokenToModule(resource.Token)
		if !strings.Contains(module, "/") || !strings.Contains(source, resource.Token) {
			continue
		}
		name := resource.Token[strings.LastIndex(resource.Token, ":")+1:]
		switch language {
		case "go":
			code = withGoModule(code, pkg.Language["go"].(golang.GoPackageInfo).ImportBasePath, module, name)
		case "java":
			first, _, _ := strings.Cut(module, "/")
			wrong := regexp.MustCompile(`(import [\w.]+\.)` + first + `(\.(?:inputs\.)?` + name + `\w*;)`)
			code = wrong.ReplaceAllString(code, "${1}"+strings.ReplaceAll(module, "/", "_")+"$2")
		}
	}
	return code
}

func withGoModule(code, base, module, name string) string {
	last := path.Base(module)
	code = regexp.MustCompile(`\w+ / `+last+`\.`).ReplaceAllString(code, last+".")
	code = regexp.MustCompile(`\w+(\.(?:New`+name+`\(|`+name+`Args\{))`).ReplaceAllString(code, last+"$1")
	imports := regexp.MustCompile(`\t(?:(\w+) )?"` + regexp.QuoteMeta(base) + `/(?:\w+/)*(\w+)"\n`)
	code = imports.ReplaceAllStringFunc(code, func(line string) string {
		found := imports.FindStringSubmatch(line)
		qualifier := found[1]
		if qualifier == "" {
			qualifier = found[2]
		}
		if qualifier == last || !regexp.MustCompile(`\b`+qualifier+`\.[A-Z]`).MatchString(code) {
			return ""
		}
		return line
	})
	own := "\t\"" + base + "/" + module + "\"\n"
	return strings.Replace(code, "import (\n", "import (\n"+own, 1)
}

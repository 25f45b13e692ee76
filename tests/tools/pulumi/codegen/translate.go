package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pulumi/pulumi-yaml/pkg/pulumiyaml"
	yamlgen "github.com/pulumi/pulumi-yaml/pkg/pulumiyaml/codegen"
	"github.com/pulumi/pulumi/pkg/v3/codegen/hcl2/syntax"
	"github.com/pulumi/pulumi/pkg/v3/codegen/pcl"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

type request struct {
	Schema   schema.PackageSpec
	Examples map[string]example
}

type example struct {
	YAML string
}

// A translation is one language's part of the answer.
type translation struct {
	// Names has each property by its name, and each resource and function by its token.
	Names    map[string]string `json:"names"`
	Examples map[string]string `json:"examples"`
}

func translate(requestFile string) error {
	var asked request
	if err := readJSON(requestFile, &asked); err != nil {
		return err
	}
	spec, bareFunctions := withStandInArguments(asked.Schema)
	var failures []error
	answer := map[string]translation{}
	for name, language := range languages {
		loaded, err := language.load(spec)
		if err != nil {
			return err
		}
		translated := translation{Examples: map[string]string{}}
		if translated.Names, err = namesIn(name, loaded.pkg); err != nil {
			return err
		}
		for path, example := range asked.Examples {
			code, err := example.in(language, loaded)
			if err != nil {
				failures = append(failures, fmt.Errorf("%s in %s: %w", path, name, err))
			}
			if name == "go" {
				code = replaceListAssertions(withLookupNames(code, translated.Names))
			}
			code = withNestedModules(name, code, example.YAML, loaded.pkg)
			translated.Examples[path] = withoutEmptyArguments(code, bareFunctions)
		}
		answer[name] = translated
	}
	if len(failures) > 0 {
		return errors.Join(failures...)
	}
	return json.NewEncoder(os.Stdout).Encode(answer)
}

// Any diagnostic fails, since a generator that warns has left a gap in the program.
func (e example) in(language language, loaded *loader) (string, error) {
	source, err := e.intermediate(loaded)
	if err != nil {
		return "", err
	}
	parser := syntax.NewParser()
	if err := parser.ParseFile(strings.NewReader(source), "main.pp"); err != nil {
		return "", err
	}
	program, problems, err := pcl.BindProgram(parser.Files, loaded, pcl.PreferOutputVersionedInvokes)
	if problems = append(problems, parser.Diagnostics...); err != nil || len(problems) > 0 {
		return "", errors.Join(err, problems)
	}
	generated, problems, err := language.program(program)
	if err != nil || len(problems) > 0 {
		return "", errors.Join(err, problems)
	}
	for _, code := range generated {
		if len(generated) == 1 {
			return strings.TrimSpace(string(code)) + "\n", nil
		}
	}
	return "", fmt.Errorf("the program has %d files instead of one", len(generated))
}

// intermediate gives the example in PCL, the language that the generators read.
func (e example) intermediate(loaded *loader) (string, error) {
	template, syntaxProblems, err := pulumiyaml.LoadYAMLBytes("Pulumi.yaml", []byte(e.YAML))
	if err != nil || len(syntaxProblems) > 0 {
		return "", errors.Join(err, syntaxProblems)
	}
	source, problems, err := yamlgen.ConvertTemplateIL(template, loaded)
	if err != nil || len(problems) > 0 {
		return "", errors.Join(err, problems)
	}
	return source, nil
}

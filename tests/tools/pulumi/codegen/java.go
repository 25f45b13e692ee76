package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/pulumi/pulumi-java/pkg/codegen/java"
	"github.com/pulumi/pulumi-java/pkg/codegen/java/names"
	"github.com/pulumi/pulumi/pkg/v3/codegen"
	"github.com/pulumi/pulumi/pkg/v3/codegen/hcl2/model"
	"github.com/pulumi/pulumi/pkg/v3/codegen/pcl"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/zclconf/go-cty/cty"
)

// javaProgram runs Pulumi's Java generator, except on values that refer to an output. There it
// writes `list[0]`, passes outputs as plain values and forgets Optional, none of which compiles.
// It is given a placeholder for each such value, and the value is filled in afterwards.
func javaProgram(program *pcl.Program) (files, hcl.Diagnostics, error) {
	w := javaWriter{pkg: program.Packages()[0]}
	for _, node := range program.Nodes {
		switch node := node.(type) {
		case *pcl.Resource:
			for _, input := range node.Inputs {
				input.Value = w.argument(input.Name, input.Value, node.Schema.InputProperties)
			}
		case *pcl.LocalVariable:
			call, function := w.lookup(node)
			call.Args[1] = w.value(call.Args[1], function.Inputs)
		case *pcl.OutputVariable:
			node.Value = w.value(node.Value, nil)
		}
	}
	generated, problems, err := java.GenerateProgram(program)
	for name, code := range generated {
		source := placeholderCast.ReplaceAllString(string(code), "$1")
		generated[name] = []byte(withoutUnusedImports(strings.NewReplacer(w.replacements...).Replace(source)))
	}
	return generated, problems, err
}

// The generator casts a placeholder to the plain type of its property, which an Output<T> does not have.
var placeholderCast = regexp.MustCompile(`\(\(\w+\) (placeholder\d+End)\)`)

var standardImport = regexp.MustCompile(`import java\.[\w.]+\.(\w+);\n`)

// The generator always imports java.io.File, which collides with a resource called File.
func withoutUnusedImports(code string) string {
	return standardImport.ReplaceAllStringFunc(code, func(line string) string {
		class := standardImport.FindStringSubmatch(line)[1]
		if regexp.MustCompile(`\b` + class + `[.<]`).MatchString(code) {
			return line
		}
		return ""
	})
}

type javaWriter struct {
	pkg *schema.Package
	// replacements holds pairs: what the generator writes, and what it should have.
	replacements []string
}

// Examples have no other variables than look-ups.
func (w *javaWriter) lookup(variable *pcl.LocalVariable) (*model.FunctionCallExpression, *schema.Function) {
	call := variable.Definition.Value.(*model.FunctionCallExpression)
	// Binding has shortened the module, to nothing if it was `index`.
	token := strings.Replace(literalText(call.Args[0]), "::", ":", 1)
	isCalled := func(function *schema.Function) bool { return w.pkg.CanonicalizeToken(function.Token) == token }
	return call, w.pkg.Functions[slices.IndexFunc(w.pkg.Functions, isCalled)]
}

// An SDK renames a setter that Object has taken, such as `clone`, and the generator does not.
func (w *javaWriter) argument(name string, value model.Expression, of []*schema.Property) model.Expression {
	w.replacements = append(w.replacements, " ."+name+"(", " ."+names.Ident(name).AsProperty().Setter()+"(")
	return w.value(value, typeOf(of, name))
}

// value leaves builders and literals to the generator.
func (w *javaWriter) value(value model.Expression, wanted schema.Type) model.Expression {
	switch wanted := codegen.UnwrapType(wanted).(type) {
	case *schema.ObjectType:
		if object, isWrittenOut := value.(*model.ObjectConsExpression); isWrittenOut {
			for at, item := range object.Items {
				object.Items[at].Value = w.argument(literalText(item.Key), item.Value, wanted.Properties)
			}
			return object
		}
	case *schema.ArrayType:
		_, holdsObjects := codegen.UnwrapType(wanted.ElementType).(*schema.ObjectType)
		if list, isWrittenOut := value.(*model.TupleConsExpression); isWrittenOut && holdsObjects {
			for at, item := range list.Expressions {
				list.Expressions[at] = w.value(item, wanted.ElementType)
			}
			return list
		}
	}
	if !refersToOutput(value) {
		return value
	}
	name := fmt.Sprintf("placeholder%dEnd", len(w.replacements))
	w.replacements = append(w.replacements, name, w.output(value))
	return model.VariableReference(&model.Variable{Name: name, VariableType: model.DynamicType})
}

// output gives Java code of the type Output<T>.
func (w *javaWriter) output(value model.Expression) string {
	var outputs []string
	switch value := value.(type) {
	case *model.ScopeTraversalExpression:
		return w.reference(value)
	case *model.TupleConsExpression:
		for _, item := range value.Expressions {
			outputs = append(outputs, w.output(item))
		}
		return "Output.all(" + strings.Join(outputs, ", ") + ")"
	case *model.ObjectConsExpression:
		var entries []string
		for at, item := range value.Items {
			outputs = append(outputs, w.output(item.Value))
			entries = append(entries, fmt.Sprintf("%q, values.get(%d)", literalText(item.Key), at))
		}
		return fmt.Sprintf("Output.all(%s).applyValue(values -> Map.of(%s))",
			strings.Join(outputs, ", "), strings.Join(entries, ", "))
	case *model.TemplateExpression:
		if !refersToOutput(value) {
			return fmt.Sprintf("Output.of(%q)", literalText(value))
		}
		format := ""
		for _, part := range value.Parts {
			if refersToOutput(part) {
				format += "%s"
				outputs = append(outputs, w.output(part))
			} else {
				format += strings.ReplaceAll(literalText(part), "%", "%%")
			}
		}
		return fmt.Sprintf("Output.format(%q, %s)", format, strings.Join(outputs, ", "))
	default:
		return "Output.of(" + strings.TrimSpace(fmt.Sprintf("%v", value)) + ")"
	}
}

// reference follows the schema, since it tells which getters return an Optional.
func (w *javaWriter) reference(reference *model.ScopeTraversalExpression) string {
	start, steps := names.MakeValidIdentifier(reference.RootName), reference.Traversal[1:]
	var current schema.Type
	getters, parameter := "", "result"
	switch root := reference.Parts[0].(type) {
	case *pcl.Resource:
		name := stepKey(steps[0]).AsString()
		start += "." + names.Ident(name).AsProperty().Getter() + "()"
		current, steps, parameter = typeOf(root.Schema.Properties, name), steps[1:], "value"
		if _, isOptional := current.(*schema.OptionalType); isOptional {
			getters = ".orElseThrow()"
		}
	case *pcl.LocalVariable:
		_, function := w.lookup(root)
		current = function.ReturnType
	}
	for _, step := range steps {
		switch holder := codegen.UnwrapType(current).(type) {
		case *schema.ArrayType:
			index, _ := stepKey(step).AsBigFloat().Int64()
			getters, current = getters+fmt.Sprintf(".get(%d)", index), holder.ElementType
		case *schema.MapType:
			getters, current = getters+".get("+strconv.Quote(stepKey(step).AsString())+")", holder.ElementType
		case *schema.ObjectType:
			name := stepKey(step).AsString()
			getters += "." + names.Ident(name).AsProperty().Getter() + "()"
			current = typeOf(holder.Properties, name)
			if isOptionalInObject(current) {
				getters += ".orElseThrow()"
			}
		}
	}
	if getters == "" {
		return start
	}
	return fmt.Sprintf("%s.applyValue(_%s -> _%[2]s%s)", start, parameter, getters)
}

// An object gives an empty list or map for one that is missing.
func isOptionalInObject(property schema.Type) bool {
	_, isOptional := property.(*schema.OptionalType)
	switch codegen.UnwrapType(property).(type) {
	case *schema.ArrayType, *schema.MapType:
		return false
	}
	return isOptional
}

func typeOf(properties []*schema.Property, name string) schema.Type {
	for _, property := range properties {
		if property.Name == name {
			return property.Type
		}
	}
	return schema.StringType // A resource's id.
}

func stepKey(step hcl.Traverser) cty.Value {
	key, _ := model.GetTraverserKey(step)
	return key
}

func literalText(literal model.Expression) string {
	value, _ := literal.Evaluate(&hcl.EvalContext{})
	return value.AsString()
}

func refersToOutput(value model.Expression) bool {
	return len(value.SyntaxNode().(hcl.Expression).Variables()) > 0
}

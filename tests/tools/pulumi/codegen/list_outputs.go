package main

import "regexp"

// For a function's list of objects, the Go generator writes a type assertion on a slice, which does not compile.
var listAssertion = regexp.MustCompile(
	`\.ApplyT\(func\(.*\{\s*return \w+\.(\w+)\.\(\[\][\w.]+\), nil\s*\}\)\.\(pulumi\.ArrayOutput\)`)

// replaceListAssertions replaces each such ApplyT call in code with the SDK's accessor for the property.
func replaceListAssertions(code string) string {
	return listAssertion.ReplaceAllString(code, ".$1()")
}

package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// A language gives the command line that runs the program in the current folder. The command gets
// the run's settings as the flags of runFlags, and the stack's configuration in its environment.
type language func(program *pulumirpc.ProgramInfo) []string

//go:embed run_program.py
var pythonRunner string

var languages = map[string]language{
	"pulumi-language-nodejs": func(*pulumirpc.ProgramInfo) []string {
		return []string{"node", "node_modules/@pulumi/pulumi/cmd/run"}
	},
	"pulumi-language-python": func(program *pulumirpc.ProgramInfo) []string {
		virtualenv := program.Options.GetFields()["virtualenv"].GetStringValue()
		return []string{filepath.Join(program.RootDirectory, virtualenv, "bin", "python"), "-c", pythonRunner}
	},
	"pulumi-language-go": func(program *pulumirpc.ProgramInfo) []string {
		return []string{program.Options.GetFields()["binary"].GetStringValue()}
	},
}

func runFlags(engineAddress string, request *pulumirpc.RunRequest) []string {
	flags := []string{
		"--engine=" + engineAddress,
		"--monitor=" + request.MonitorAddress,
		"--organization=" + request.Organization,
		"--project=" + request.Project,
		"--stack=" + request.Stack,
		fmt.Sprint("--parallel=", request.Parallel),
	}
	if request.DryRun {
		flags = append(flags, "--dry-run")
	}
	return append(flags, request.Info.EntryPoint)
}

func runProgram(ctx context.Context, language language, engineAddress string, request *pulumirpc.RunRequest) error {
	line := append(language(request.Info), runFlags(engineAddress, request)...)
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.Dir = request.Info.ProgramDirectory
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	// `make lint` checks the types once; against a whole SDK that takes seconds on every run.
	command.Env = append(os.Environ(), "PULUMI_NODEJS_TYPESCRIPT=true", "PULUMI_NODEJS_TRANSPILE_ONLY=true")
	// The Go SDK reads no flags.
	command.Env = append(command.Env,
		"PULUMI_ENGINE="+engineAddress,
		"PULUMI_MONITOR="+request.MonitorAddress,
		"PULUMI_ORGANIZATION="+request.Organization,
		"PULUMI_PROJECT="+request.Project,
		"PULUMI_STACK="+request.Stack,
		fmt.Sprint("PULUMI_DRY_RUN=", request.DryRun),
	)

	// The SDKs cannot read the `null` that an empty map or list would become.
	if len(request.Config) > 0 {
		command.Env = append(command.Env, "PULUMI_CONFIG="+jsonText(request.Config))
	}
	if len(request.ConfigSecretKeys) > 0 {
		command.Env = append(command.Env, "PULUMI_CONFIG_SECRET_KEYS="+jsonText(request.ConfigSecretKeys))
	}
	return command.Run()
}

func jsonText[Strings map[string]string | []string](value Strings) string {
	text, _ := json.Marshal(value) // Strings always have a JSON form.
	return string(text)
}

package container

import (
	"context"
	"slices"
	"strings"

	"patchbay/platform"
)

// switches are the flags before a subcommand that take no value.
var switches = strings.Fields("-D --debug --tls --tlsverify -r --remote --syslog --noout --transient-store")

// runLine is where the parts of a `docker run` or `podman run` are.
type runLine struct {
	runtime string
	// The engine's own flags end at flags, and those of run begin at options.
	flags, options int
}

func readRunLine(program string, args []string) (line runLine, ok bool) {
	line.runtime = strings.TrimSuffix(strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:]), ".exe")
	i := 0
	for ; i < len(args) && strings.HasPrefix(args[i], "-"); i++ {
		flag := args[i]
		if hasValue := strings.Contains(flag, "=") || len(flag) > 2 && flag[1] != '-'; !hasValue && !slices.Contains(switches, flag) {
			i++
		}
	}
	if line.flags = i; i < len(args) && args[i] == "container" {
		i++
	}
	line.options = i + 1
	return line, titles[line.runtime] != "" && i < len(args) && args[i] == "run"
}

// IsRun reports whether a command line is a `docker run` or a `podman run`.
func IsRun(program string, args []string) bool {
	_, ok := readRunLine(program, args)
	return ok
}

// CheckRun returns an *Error unless the engine of a command for which IsRun holds answers.
func CheckRun(ctx context.Context, command platform.Command) error {
	line, _ := readRunLine(command.Name, command.Args)
	engine := line.engine(command)
	if _, err := engine.list(ctx, homeLabel); err != nil {
		return engine.unreachable(err)
	}
	return nil
}

func (l runLine) engine(command platform.Command) Engine {
	return Engine{Runtime: l.runtime, Program: command.Name, Flags: command.Args[:l.flags], Env: command.Env}
}

// Adopt labels the container of a command for which IsRun holds, and changes nothing else about it.
func (r *Runner) Adopt(ctx context.Context, command platform.Command) (*Run, error) {
	line, _ := readRunLine(command.Name, command.Args)
	engine, err := line.engine(command).address().engine(ctx, r.Environment)
	if err != nil {
		return nil, err
	}
	// A container that was left may hold its name or its port. If the engine is down, the command says so itself.
	_ = r.sweep(ctx, engine)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	run := r.begin(engine, command.Server)
	run.Command = command
	run.Command.Args = slices.Concat(command.Args[:line.options], run.labels(), command.Args[line.options:])
	run.Command.KeepDetached = true // As for every client.
	return run, nil
}

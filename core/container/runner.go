package container

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"patchbay/platform"
)

// Options are all needed.
type Options struct {
	Home        string
	Environment *platform.Environment
	Supervisor  *platform.Supervisor
	Log         *slog.Logger
}

// Runner owns the containers of one home. Only the gateway that holds the home may have one.
type Runner struct {
	Options
	owner    string
	cancel   context.CancelFunc
	sweepers sync.WaitGroup

	mu     sync.Mutex
	record record
	// doubtful are the engines of the record that may have containers which no run owns.
	doubtful []address
	live     map[string]bool          // by run
	turns    map[string]chan struct{} // by image
}

// NewRunner sweeps, in the background, the engines in which an earlier gateway
// may have left containers. Close must follow.
func NewRunner(options Options) *Runner {
	r := &Runner{Options: options, record: readRecord(options.Home), live: map[string]bool{}, turns: map[string]chan struct{}{}}
	r.owner, r.doubtful = r.record.owner(r.Home), slices.Clone(r.record.Engines)
	ctx, cancel := context.WithCancel(context.Background())
	r.cancel = cancel
	for _, a := range r.record.Engines {
		r.sweepers.Go(func() { r.sweepAt(ctx, a) })
	}
	return r
}

// Close comes after every Run is over.
func (r *Runner) Close() {
	r.cancel()
	r.sweepers.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.doubtful) < len(r.record.Engines) {
		r.record.Engines = r.doubtful
		r.saveLocked()
	}
}

func (r *Runner) saveLocked() {
	if err := r.record.write(r.Home); err != nil {
		r.Log.Warn("cannot note the container engines for the next start to sweep", "error", err)
	}
}

func (r *Runner) sweepAt(ctx context.Context, a address) {
	engine, err := a.engine(ctx, r.Environment)
	if _, uninstalled := errors.AsType[*platform.NotFoundError](err); uninstalled {
		r.setDoubtful(a, false)
		return
	}
	if err == nil {
		err = r.sweep(ctx, engine)
	}
	if err != nil && ctx.Err() == nil {
		r.Log.Warn("cannot look for containers that an earlier run left behind", "engine", a.Program, "error", err)
	}
}

// sweep removes this home's containers that no run owns. It fails only if the engine does not answer.
func (r *Runner) sweep(ctx context.Context, engine Engine) error {
	label := homeLabel + "=" + r.owner
	found, err := engine.list(ctx, label)
	if err != nil {
		return err
	}
	if left := len(slices.DeleteFunc(found, r.isLive)); left > 0 {
		r.Log.Warn("found containers that an earlier run left behind", "engine", engine.Program, "count", left)
		ctx, cancel := context.WithTimeout(ctx, removePatience)
		defer cancel()
		err = engine.remove(ctx, label, r.isLive)
	}
	r.setDoubtful(engine.address(), err != nil)
	return nil
}

func (r *Runner) isLive(c listed) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for run := range r.live {
		if strings.Contains(c.labels, run) {
			return true
		}
	}
	return false
}

func (r *Runner) setDoubtful(a address, doubtful bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.doubtful = slices.DeleteFunc(r.doubtful, a.equal); doubtful {
		r.doubtful = append(r.doubtful, a)
		r.noteLocked(a)
	}
}

func (r *Runner) noteLocked(a address) {
	if !slices.ContainsFunc(r.record.Engines, a.equal) {
		r.record.Engines = append(r.record.Engines, a)
		r.saveLocked()
	}
}

// Run is one container, from before it is made until it is gone. Remove must follow.
type Run struct {
	// Command is the client that makes the container and carries its streams.
	Command platform.Command

	runner  *Runner
	removal removal
	server  string
}

// begin has the record and the watchdog know of a container before it exists.
func (r *Runner) begin(engine Engine, server string) *Run {
	run := &Run{runner: r, server: server, removal: removal{Engine: engine, Run: strings.ToLower(rand.Text())}}
	note, _ := json.Marshal(run.removal) // Texts always encode.
	r.Supervisor.Entrust(run.removal.Run, note)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.live[run.removal.Run] = true
	r.noteLocked(engine.address())
	return run
}

func (run *Run) labels() []string {
	return []string{
		"--label=" + homeLabel + "=" + run.runner.owner,
		"--label=" + runLabel + "=" + run.removal.Run,
		"--label=" + serverLabel + "=" + slug(run.server),
	}
}

// Started says that the container has spoken, so that its client needs its variables no more.
func (run *Run) Started() {
	if run.Command.Handout != nil {
		run.Command.Handout.Close()
	}
}

// Remove comes once the client has ended, which by itself may leave the container running.
// What it fails to remove is swept when the engine is next used, or at the next start.
func (run *Run) Remove() error {
	run.Started()
	r, err := run.runner, run.removal.do()
	r.Supervisor.Settle(run.removal.Run)
	if err != nil {
		r.setDoubtful(run.removal.Engine.address(), true)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.live, run.removal.Run)
	return err
}

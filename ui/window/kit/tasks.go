package kit

import (
	"context"
	"sync"
	"time"
)

// Tasks owns the window's goroutines, and is their one way to the UI thread.
type Tasks struct {
	post    func(func())
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// NewTasks takes the function that queues a change for the UI thread.
func NewTasks(post func(func())) *Tasks {
	ctx, cancel := context.WithCancel(context.Background())
	return &Tasks{post: post, ctx: ctx, cancel: cancel}
}

// Start runs work in the background, until cancel is called or the window closes.
func (t *Tasks) Start(work func(context.Context)) (cancel func()) {
	ctx, cancel := context.WithCancel(t.ctx)
	t.running.Go(func() {
		defer cancel()
		work(ctx)
	})
	return cancel
}

// OnUI makes a change on the UI thread, unless ctx ends first. It waits for its
// turn, so Fyne's unbounded queue holds at most one change for each task.
func (t *Tasks) OnUI(ctx context.Context, change func()) {
	if ctx.Err() != nil {
		return
	}
	done := make(chan struct{})
	t.post(func() {
		defer close(done)
		if ctx.Err() == nil {
			change()
		}
	})
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// Cancel ends all work.
func (t *Tasks) Cancel() { t.cancel() }

// Stop ends all work and waits for it.
func (t *Tasks) Stop() {
	t.cancel()
	t.running.Wait()
}

// Pause reports whether ctx outlasted the duration.
func Pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}

// Progress is whatever shows that work is under way, such as a Button or a Spinner.
type Progress interface{ SetBusy(bool) }

// Run does work in the background and hands its outcome to done on the UI thread.
// Meanwhile progress, which may be nil, is busy. After cancel, done is not called.
// Call both Run and cancel on the UI thread.
func Run[T any](tasks *Tasks, progress Progress, work func(context.Context) (T, error), done func(T, error)) (cancel func()) {
	rest := func() {}
	if progress != nil {
		progress.SetBusy(true)
		rest = sync.OnceFunc(func() { progress.SetBusy(false) })
	}
	stop := tasks.Start(func(ctx context.Context) {
		result, err := work(ctx)
		tasks.OnUI(ctx, func() {
			rest()
			done(result, err)
		})
	})
	return func() {
		stop()
		rest()
	}
}

// Do is Run for work that has no result.
func Do(tasks *Tasks, progress Progress, work func(context.Context) error, done func(error)) (cancel func()) {
	return Run(tasks, progress,
		func(ctx context.Context) (struct{}, error) { return struct{}{}, work(ctx) },
		func(_ struct{}, err error) { done(err) })
}

// Latest passes values from one writer, who never waits, to a reader who wants only the newest.
type Latest[T any] chan T

// NewLatest returns a Latest that holds nothing.
func NewLatest[T any]() Latest[T] { return make(Latest[T], 1) }

// Put replaces any value that has not been read.
func (l Latest[T]) Put(value T) {
	select {
	case <-l:
	default:
	}
	l <- value
}

// Take waits for a value, and reports false if ctx ends first.
func (l Latest[T]) Take(ctx context.Context) (value T, ok bool) {
	select {
	case value = <-l:
		return value, true
	case <-ctx.Done():
		return value, false
	}
}

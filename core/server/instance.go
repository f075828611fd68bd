package server

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/core/api"
	"patchbay/core/config"
	"patchbay/core/upstream"
	"patchbay/core/wait"
)

// givenUpRetry is how often a server with start: always is tried once given up.
const givenUpRetry = 5 * time.Minute

// instance is one copy of a server through all its starts and stops. Every
// change of its life happens under mu, and is published before mu is released.
type instance struct {
	server *Server
	tenant tenant
	id     int
	log    *voice
	// roots are its editors'. They change under mu.
	roots atomic.Pointer[[]config.Root]

	mu     *sync.Mutex // the server's
	users  []*user
	topics map[upstream.Topic]int // how many sessions subscribe to each
	life   life
	// run is the current start, in the states initializing and ready.
	run *run
	// preparing may be an earlier run's, whose container must go before the current one starts.
	preparing api.Preparation
	// gone is closed when the latest run's processes have ended.
	gone  chan struct{}
	retry *time.Timer
	// refusal is why nothing may start: the server is off or removed.
	refusal error
	// stops counts deliberate stops, which a call that is waiting must not undo.
	stops   int
	contact contact
	// recheck republishes the status while a certificate ages.
	recheck *time.Timer
}

// occasion is why an instance starts.
type occasion int

const (
	forCall occasion = iota
	// forPerson follows from what the person did, such as switching the server on.
	forPerson
	// deliberately is the person's own start, the only one that a block lets through.
	deliberately
	// inBackground starts take turns, so that a long config does not swamp the machine.
	inBackground
	toRecover
)

func (in *instance) init(s *Server) {
	in.server, in.mu, in.topics = s, &s.mu, map[upstream.Topic]int{}
	in.life = life{state: api.Cold, since: time.Now()}
	in.gone = make(chan struct{})
	close(in.gone)
}

// startLocked returns the current run, which is new unless there was one. It
// returns nil for a server that is blocked.
func (in *instance) startLocked(why occasion) *run {
	if in.isBlockedLocked() && (why != deliberately || in.server.needsAcceptLocked()) {
		return nil
	}
	if in.run == nil {
		in.cancelRetryLocked()
		if in.life.start(time.Now()); why == forPerson || why == deliberately {
			in.life.recoveries = 0
		}
		in.run = newRun(in, why)
		r, previous := in.run, in.gone
		in.gone = r.gone
		in.server.set.runs.Go(func() {
			r.live(previous)
			in.server.forgetSpent()
		})
		in.publishLocked()
	}
	if why != inBackground {
		in.run.hurry()
	}
	return in.run
}

// stopLocked also lets a tenant's instance be forgotten.
func (in *instance) stopLocked(reason api.Reason) {
	in.haltLocked(reason)
	in.server.forgetSpentLocked()
}

func (in *instance) haltLocked(reason api.Reason) {
	in.cancelRetryLocked()
	in.stops++
	if in.run != nil {
		in.log.note("Stopped (%s).", reason)
	}
	in.endRunLocked(upstream.ErrClosed)
	in.life.stop(reason, time.Now())
	if shared := &in.server.shared.life; !in.isShared() && shared.state == api.Cold {
		shared.reason, shared.since = reason, time.Now() // It stands for the server once all have stopped.
	}
	in.publishLocked()
}

func (in *instance) endRunLocked(cause error) {
	if in.run != nil {
		in.run.end(cause)
		in.run = nil
	}
}

func (in *instance) cancelRetryLocked() {
	if in.retry != nil {
		in.retry.Stop()
		in.retry = nil
	}
}

// up reports false if the run was stopped meanwhile.
func (in *instance) up(r *run, conn *upstream.Conn) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.run != r {
		return false
	}
	r.conn, r.lastUsed, r.readySince = conn, time.Now(), time.Now()
	in.contact.transport = conn.Transport()
	in.life.up(time.Now())
	if shared := &in.server.shared; !in.isShared() {
		if shared.contact = in.contact; shared.life.isDown() { // What it failed of is evidently over.
			shared.life.succeed()
			shared.haltLocked(api.WhenIdle)
		}
	}
	in.publishLocked()
	r.settle(nil)
	return true
}

// fail records a failure that ends the run.
func (in *instance) fail(r *run, t trigger, cause error) {
	failure := r.diagnose(cause)
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case in.run != r:
	case t == onStartFailed && r.needsProject(failure):
		in.log.note("It did not start in an empty folder: %s.", failure.Message)
		in.server.projectless = failure.Message
		in.endRunLocked(failure)
		in.stopLocked(api.WhenIdle)
	default:
		in.life.failures++
		if in.fallLocked(t, failure); failure.reason == api.MalwareBlocked {
			in.condemnOthersLocked(failure)
		}
	}
}

// stumbleLocked records a failure that the run survives, unless it is one too many.
func (in *instance) stumbleLocked(r *run, cause error) {
	if in.run != r {
		return
	}
	if in.life.failures++; in.life.failures < in.server.Config().MaxFailures {
		in.publishLocked()
		return
	}
	in.fallLocked(onUnhealthy, &Failure{
		Message: fmt.Sprintf("it failed %d times in a row; the last time, %s", in.life.failures, quotable(in.server.Clean(cause.Error()))),
		Hint:    cmp.Or(in.server.Advise(cause), "If its calls are just slow, raise its timeout in the config."),
	})
}

func (in *instance) succeedLocked(r *run) {
	if in.run != r {
		return
	}
	if r.lastSuccess = time.Now(); in.life.succeed() {
		in.publishLocked()
	}
}

func (in *instance) fallLocked(t trigger, failure *Failure) {
	wanted := t != onStartFailed || in.run.why == toRecover || in.server.Catalog() == nil
	if failure.needsLogin && t == onStartFailed && !in.contact.loggedIn {
		in.server.forgetCatalogLocked()
	}
	in.life.fall(t, failure, time.Now(), 2*rand.Float64()-1)
	in.log.note("Failed: %s.", failure.Message)
	in.endRunLocked(failure)
	if shared := &in.server.shared; shared.life.state == api.Cold && (failure.needsLogin || failure.reason == api.MalwareBlocked) {
		// That is true of the server, and is remembered after the tenant's instance is forgotten.
		shared.life.start(time.Now())
		shared.life.fall(onStartFailed, failure, time.Now(), 0)
	}
	if in.scheduleRetryLocked(wanted); in.retry == nil && !in.isShared() {
		in.expireLocked()
	}
	in.publishLocked()
}

// scheduleRetryLocked leaves alone a lazy server that nobody wants: its next call tries again.
func (in *instance) scheduleRetryLocked(wanted bool) {
	in.cancelRetryLocked()
	delay := time.Until(in.life.retryAt)
	always := in.server.Config().Always
	switch hopeless := in.life.reason == api.GivenUp || in.life.failure.permanent; {
	case in.isBlockedLocked(), in.life.reason == api.LoginRequired, in.life.failure.retryAfter > 0 && !always:
		return
	case hopeless && always:
		delay = givenUpRetry
	case hopeless || !wanted && !always:
		return
	}
	in.afterLocked(delay, func() { in.startLocked(toRecover) })
}

// afterLocked plans what becomes of an instance that is down, unless it is started or stopped first.
func (in *instance) afterLocked(delay time.Duration, doLocked func()) {
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		if in.retry == timer {
			doLocked()
		}
	})
	in.retry = timer
}

// retryUnlearned lets a list do for a failed server what a call would, since it has no tool to call.
func (in *instance) retryUnlearned() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.refusal == nil && in.life.mayRetryUnasked(time.Now()) && in.retry == nil && in.server.Config().Problem == nil &&
		time.Since(in.life.since) > maxBackoff {
		in.startLocked(toRecover)
	}
}

func (s *Server) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for in := range s.instancesLocked {
		in.wakeLocked()
	}
}

func (in *instance) wakeLocked() {
	switch {
	case in.run != nil:
		in.run.lastSuccess = time.Time{}
		wait.Wake(in.run.woken)
	case in.refusal == nil && in.life.mayRetryUnasked(time.Now()) && in.server.Config().Always:
		in.startLocked(toRecover)
	}
}

func (in *instance) current() *run {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.run
}

// ready returns the run and its connection in the state ready, and else nils.
func (in *instance) ready() (*run, *upstream.Conn) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.run == nil || in.run.conn == nil {
		return nil, nil
	}
	return in.run, in.run.conn
}

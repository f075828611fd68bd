package window

import (
	"testing"
	"testing/synctest"
)

func TestChangeIsDroppedOnceTheLoopHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopped := make(chan struct{})
		inPlace := func(change func()) { change() }
		go onlyQueued(inPlace, stopped)(func() { t.Error("the change ran without a display") })
		synctest.Wait()
		close(stopped)
	})
}

func TestQueuedChangeRuns(t *testing.T) {
	queue, ran := make(chan func()), false
	go onlyQueued(func(change func()) { queue <- change }, nil)(func() { ran = true })
	(<-queue)()
	if !ran {
		t.Error("the change was dropped")
	}
}

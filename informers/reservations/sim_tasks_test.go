package reservations

import (
	"context"
	"iter"
	"time"
)

// task is a coroutine: only one runs at a time, and only until it next touches the model.
type task struct {
	// replica is nil for work that the API server does.
	replica *simReplica
	resume  func() (struct{}, bool)
	stop    func()
	yield   func(struct{}) bool

	// While blocked is set, the task waits for one of ctx, wake and a time that is not zero.
	blocked bool
	ctx     context.Context
	wake    <-chan struct{}
	wakeAt  time.Time
}

// killed unwinds the stack of a task whose replica has crashed.
type killed struct{}

func (s *sim) spawn(replica *simReplica, body func()) {
	t := &task{replica: replica}
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if cause := recover(); cause != nil && cause != (killed{}) {
				panic(cause)
			}
		}()
		t.yield = yield
		body()
	})
	s.tasks = append(s.tasks, t)
}

// pause lets anything else happen before the running task goes on.
func (s *sim) pause() {
	if !s.running.yield(struct{}{}) {
		panic(killed{})
	}
}

func (s *sim) block(ctx context.Context, wake <-chan struct{}, limit time.Duration) {
	t := s.running
	t.blocked, t.ctx, t.wake, t.wakeAt = true, ctx, wake, time.Time{}
	if limit > 0 {
		t.wakeAt = s.now.Add(limit)
	}
	s.pause()
}

func (t *task) runnable(now time.Time) bool {
	if t.blocked {
		select {
		case <-t.wake:
			t.blocked = false
		default:
			t.blocked = t.ctx.Err() == nil && (t.wakeAt.IsZero() || now.Before(t.wakeAt))
		}
	}
	return !t.blocked
}

// runTask resumes one task that can run, and reports whether there was one.
func (s *sim) runTask() bool {
	if len(s.tasks) == 0 {
		return false
	}
	start := s.random.IntN(len(s.tasks))
	for n := range s.tasks {
		i := (start + n) % len(s.tasks)
		t := s.tasks[i]
		if t.replica != nil && s.now.Before(t.replica.pausedUntil) || !t.runnable(s.now) {
			continue
		}
		s.running = t
		if _, alive := t.resume(); !alive {
			s.tasks = append(s.tasks[:i], s.tasks[i+1:]...)
		}
		return true
	}
	return false
}

func (s *sim) killTasks(doomed func(*task) bool) {
	var kept []*task
	for _, t := range s.tasks {
		if doomed(t) {
			t.stop()
		} else {
			kept = append(kept, t)
		}
	}
	s.tasks = kept
}

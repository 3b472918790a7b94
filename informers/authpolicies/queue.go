package authpolicies

import (
	"container/list"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// urgency orders the policies that are due.
type urgency int

const (
	// routine is for a policy that is most likely as it should be.
	routine urgency = iota
	// bulk is for one that may be open, by a change that touches many.
	bulk
	// urgent is for one that may be open by a change of its own.
	urgent
)

// lowerEvery says how often a less urgent policy goes first, so that a flood starves nobody.
const lowerEvery = 4

// fairOrder is the order of a work queue: the more urgent first, and within that the namespaces in turn.
// It implements workqueue.Queue, whose methods are called one at a time.
type fairOrder struct {
	// mu guards marks, which has the urgency of the policies that are about to be queued.
	mu    sync.Mutex
	marks map[types.NamespacedName]urgency

	levels [urgent + 1]turns
	queued map[types.NamespacedName]place
	pops   int
}

type place struct {
	level   urgency
	element *list.Element
}

// turns is a ring of namespaces, each with a list of its policies.
type turns struct {
	ring        list.List
	byNamespace map[string]*list.Element
}

func newFairOrder() *fairOrder {
	return &fairOrder{marks: map[types.NamespacedName]urgency{}, queued: map[types.NamespacedName]place{}}
}

// mark must come before the policy is added to the queue.
func (f *fairOrder) mark(name types.NamespacedName, level urgency) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if level > f.marks[name] {
		f.marks[name] = level
	}
}

func (f *fairOrder) takeMark(name types.NamespacedName) urgency {
	f.mu.Lock()
	defer f.mu.Unlock()
	level := f.marks[name]
	delete(f.marks, name)
	return level
}

func (f *fairOrder) Len() int { return len(f.queued) }

func (f *fairOrder) Push(name types.NamespacedName) { f.put(name, f.takeMark(name)) }

// Touch moves a policy up that has become more urgent while it waited.
func (f *fairOrder) Touch(name types.NamespacedName) {
	if level := f.takeMark(name); level > f.queued[name].level {
		f.remove(name)
		f.put(name, level)
	}
}

func (f *fairOrder) Pop() types.NamespacedName {
	var due []*turns
	for level := urgent; level >= routine; level-- {
		if f.levels[level].ring.Len() > 0 {
			due = append(due, &f.levels[level])
		}
	}
	f.pops++
	t := due[0]
	if f.pops%lowerEvery == 0 && len(due) > 1 {
		t = due[1+f.pops/lowerEvery%(len(due)-1)]
	}
	turn := t.ring.Front()
	t.ring.MoveToBack(turn)
	name := turn.Value.(*list.List).Front().Value.(types.NamespacedName)
	f.remove(name)
	return name
}

func (f *fairOrder) put(name types.NamespacedName, level urgency) {
	t := &f.levels[level]
	if t.byNamespace == nil {
		t.byNamespace = map[string]*list.Element{}
	}
	if t.byNamespace[name.Namespace] == nil {
		t.byNamespace[name.Namespace] = t.ring.PushBack(list.New())
	}
	f.queued[name] = place{level, t.byNamespace[name.Namespace].Value.(*list.List).PushBack(name)}
}

func (f *fairOrder) remove(name types.NamespacedName) {
	at := f.queued[name]
	t := &f.levels[at.level]
	turn := t.byNamespace[name.Namespace]
	policies := turn.Value.(*list.List)
	policies.Remove(at.element)
	if policies.Len() == 0 {
		t.ring.Remove(turn)
		delete(t.byNamespace, name.Namespace)
	}
	delete(f.queued, name)
}

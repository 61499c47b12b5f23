// Package held keeps new files in memory, in front of a store, until they are saved or removed.
// Sorted runs are the use: most live for a second or two, and need never reach the file system.
package held

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mrstream/mrstream/internal/store"
)

// fileMemory is what a file takes of the Go heap: its name, its list of pieces and its place in the map.
const fileMemory = 512

// A Holder has the files that are in memory. It is safe for concurrent use, and its zero value
// holds nothing until Admit is called.
type Holder struct {
	// Now is the clock, or nil for the system's.
	Now func() time.Time

	// saving lets one Save run at a time, so that none returns while another is writing its files.
	saving sync.Mutex

	mu     sync.Mutex
	admits func(name string) bool // or nil
	limit  int64
	files  map[string]*file
	slabs  slabs
	// charged is the heap that files have taken. Like the slabs, it comes back only with Release.
	charged int64
	// since is the time of the first Admit. The holder is unsettled from each Admit until Settle.
	since     time.Time
	unsettled bool
}

// Admit holds the new files that admits picks, for as long as all that is held fits in limit bytes.
// The others go to the store.
func (h *Holder) Admit(limit int64, admits func(name string) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.limit, h.admits, h.unsettled = limit, admits, true
	if h.since.IsZero() {
		h.since = h.now()
	}
}

func (h *Holder) now() time.Time {
	if h.Now == nil {
		return time.Now()
	}
	return h.Now()
}

// IsOverdue reports whether the holder began to admit files so long ago, and has not been settled since.
func (h *Holder) IsOverdue(patience time.Duration) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.unsettled && h.now().Sub(h.since) >= patience
}

// Settle saves all files, and sends further ones to the store.
func (h *Holder) Settle(ctx context.Context) error {
	h.mu.Lock()
	h.limit, h.admits, h.unsettled = 0, nil, false
	h.mu.Unlock()
	return h.Save(ctx, h.Unsaved())
}

// Shut sends all further files to the store, also those that are being written.
func (h *Holder) Shut() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.limit, h.admits = 0, nil
}

// Size returns the memory that the holder takes.
func (h *Holder) Size() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.size()
}

func (h *Holder) size() int64 { return h.slabs.size() + h.charged }

// IsUnsaved reports whether a file is only in memory.
func (h *Holder) IsUnsaved(name string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.files[name] != nil && !h.files[name].saved
}

// Unsaved returns the sorted names of the files that are only in memory.
func (h *Holder) Unsaved() (names []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for name, f := range h.files {
		if !f.saved {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Save writes those of the named files to their store that are only in memory. They are still read
// from memory afterwards. It stops at the first error, and leaves no part of that file.
func (h *Holder) Save(ctx context.Context, names []string) error {
	h.saving.Lock()
	defer h.saving.Unlock()
	for _, name := range names {
		if err := h.save(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (h *Holder) save(ctx context.Context, name string) error {
	f := h.find(name)
	if f == nil || f.saved {
		return nil
	}
	w, err := f.copyToStore(ctx, name)
	if err != nil {
		return err
	}
	if err := w.Commit(); err != nil {
		_ = f.store.Remove(ctx, name) // The first error says more.
		return err
	}
	h.mu.Lock()
	removed := h.files[name] != f
	f.saved = true
	h.mu.Unlock()
	if removed {
		return f.store.Remove(ctx, name)
	}
	return nil
}

// Release forgets all files, saved or not, and frees their memory. None may be open.
func (h *Holder) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.slabs.free()
	h.admits, h.limit, h.files, h.charged = nil, 0, nil, 0
	h.since, h.unsettled = time.Time{}, false
}

func (h *Holder) find(name string) *file {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.files[name]
}

// forget reports whether the store may have a file of that name.
func (h *Holder) forget(name string) (inStore bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.files[name]
	delete(h.files, name)
	return f == nil || f.saved
}

// admit reports whether a new file starts out in memory.
func (h *Holder) admit(name string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.files, name)
	if h.admits == nil || !h.admits(name) || h.size()+fileMemory > h.limit {
		return false
	}
	h.charged += fileMemory
	return true
}

// takeRoom returns memory that is one writer's own, or nil if there is no more.
func (h *Holder) takeRoom() []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.slabs.take(h.size()+slabSize <= h.limit)
}

// finish takes back a writer's unused room. It enters the file, if there is one, unless the holder has been shut.
func (h *Holder) finish(name string, f *file, room []byte) (entered bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.slabs.giveBack(room)
	if f == nil || h.admits == nil {
		return false
	}
	if h.files == nil {
		h.files = map[string]*file{}
	}
	h.files[name] = f
	return true
}

// Wrap returns a store whose Create, Open, Stat and Remove go through the holder. A file that is
// only in memory is unknown to the other calls, and to a Remove of its folder.
func (h *Holder) Wrap(inner store.Store) store.Store { return wrapper{inner, h} }

type wrapper struct {
	store.Store
	holder *Holder
}

func (w wrapper) Unwrap() store.Store { return w.Store }

func (w wrapper) Create(ctx context.Context, name string) (store.Writer, error) {
	if !w.holder.admit(name) {
		return w.Store.Create(ctx, name)
	}
	return &writer{ctx: ctx, holder: w.holder, name: name, file: &file{store: w.Store}}, nil
}

func (w wrapper) Open(ctx context.Context, name, version string) (store.Reader, error) {
	if f := w.holder.find(name); f != nil {
		return &reader{file: f}, nil
	}
	return w.Store.Open(ctx, name, version)
}

func (w wrapper) Stat(ctx context.Context, name string) (store.Info, error) {
	if f := w.holder.find(name); f != nil {
		return store.Info{Size: f.size}, nil
	}
	return w.Store.Stat(ctx, name)
}

func (w wrapper) Remove(ctx context.Context, names ...string) error {
	stored := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !w.holder.forget(name) })
	if len(stored) == 0 {
		return nil
	}
	return w.Store.Remove(ctx, stored...)
}

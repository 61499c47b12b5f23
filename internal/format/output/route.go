package output

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/sortspill"
)

// Scratch is where a router sorts.
type Scratch struct {
	// Spare is memory beyond Spec.Memory that the sort may use.
	Spare int64
	// Merge has the files and the fan-in. Its Memory is more that is free once the script has ended.
	Merge sortspill.MergeOptions
}

// MaxRouteArena is the most memory that a router sorts in.
const MaxRouteArena = 16 << 20

const (
	leastRouteArena = 2 << 20
	// seenMemory is for one entry of a router's set of values.
	seenMemory = 32
	routeBatch = 64
	routeBlock = 64 << 10
)

// A router sorts lines by the value that routes them, which keeps their order within
// each, and then writes one part at a time. So any number of values takes the buffers
// and the descriptors of one.
type router struct {
	spec   Spec
	task   Task
	codec  *codec.Codec
	picker *fields.Picker

	sorted sortspill.Spiller
	batch  []sortspill.Record
	// seen has the hashes of the values so far, of which the latest is also kept apart.
	seen   map[uint64]struct{}
	latest uint64

	// header is the one that was printed, and partHeader what each part gets of it.
	header, partHeader []byte

	part    *part
	pending *memory.Buffer
}

func newRouter(spec Spec, task Task) *router {
	r := &router{spec: spec, task: task, seen: map[uint64]struct{}{}, pending: task.Room.NewBuffer(0)}
	r.sorted.Create = task.Scratch.Merge.Create
	if c := spec.codec(); c != nil {
		r.codec = c.Serial()
	}
	return r
}

func (r *router) arena() int { return int(min(leastRouteArena+r.task.Scratch.Spare, MaxRouteArena)) }

// Begin makes the router a fields.Handler, as do Record and Flush.
func (r *router) Begin(picker *fields.Picker) error {
	r.picker = picker
	if picker.Header.IsSet() {
		r.header = picker.Header.Line
	}
	return nil
}

func (r *router) Record(line []byte) (err error) {
	if r.sorted.Buffer == nil {
		r.sorted.Buffer, err = sortspill.NewBuffer(r.arena(), 1, nil)
		if err != nil {
			return err
		}
	}
	route, err := r.routeOf(line)
	if err == nil {
		err = r.count(route)
	}
	if err != nil {
		return err
	}
	r.batch = append(r.batch, sortspill.Record{Key: route, Value: line})
	if len(r.batch) < routeBatch {
		return nil
	}
	return r.Flush()
}

func (r *router) Flush() error {
	if len(r.batch) == 0 {
		return nil
	}
	defer func() { r.batch = r.batch[:0] }()
	return r.sorted.Add(r.batch)
}

// count takes the memory for a new value's part now, so that a task with too many fails
// before it has written any.
func (r *router) count(value []byte) error {
	hash := xxhash.Sum64(value)
	if hash == r.latest {
		return nil
	}
	r.latest = hash
	if _, seen := r.seen[hash]; seen {
		return nil
	}
	folder := r.folderOf(value)
	if len(folder) > maxName {
		return record.Faultf("the value %s of --route-by is too long for a folder's name, which may have %d bytes", text.Excerpt(value), maxName)
	}
	if err := r.task.Allowance.Take(seenMemory + r.task.PartMemory + int64(len(folder))); err != nil {
		return fmt.Errorf("--route-by has more than %s in one task, which keeps a list of their files: %w", text.Count(len(r.seen), "value"), err)
	}
	r.seen[hash] = struct{}{}
	return nil
}

func (r *router) folderOf(value []byte) string {
	if r.spec.Table.Partition != "" {
		return hiveFolder(r.spec.Table.Partition, value)
	}
	return folderName(value)
}

// routeOf returns the value that names the folder of the loaded record. It lasts as long as the batch.
func (r *router) routeOf(line []byte) ([]byte, error) {
	switch v := &r.picker.Values[0]; {
	case v.Kind == fields.Missing && r.picker.Syntax == fields.Numbered:
		return nil, record.Faultf("the record %s has no field %s for --route-by", text.Excerpt(line[:len(line)-1]), r.picker.Refs[0])
	case r.spec.Table.Partition != "" && isNull(v):
		return nullRoute, nil
	case v.Kind == fields.Missing && r.picker.Syntax == fields.JSON:
		return []byte("null"), nil
	case v.Kind == fields.Number:
		return order.Canonical(v.Raw), nil
	case v.Kind == fields.Array || v.Kind == fields.Object:
		var compact bytes.Buffer
		err := json.Compact(&compact, v.Raw)
		return compact.Bytes(), err
	case v.TextStart() < 0:
		return bytes.Clone(v.Text()), nil
	case v.Start+len(v.Raw) == len(line)-1:
		// A script that ends its lines with CRLF does not mean the CR as part of a name.
		return bytes.TrimSuffix(v.Text(), []byte{'\r'}), nil
	default:
		return v.Text(), nil
	}
}

func (r *router) finish() (err error) {
	r.seen = nil
	switch {
	case r.sorted.Buffer == nil:
		return nil
	case len(r.sorted.Runs) == 0:
		err = r.sorted.Buffer.Each(0, r.write)
	default:
		err = r.merge()
	}
	if err != nil {
		return err
	}
	return r.finishPart()
}

func (r *router) merge() error {
	if err := r.sorted.Flush(); err != nil {
		return err
	}
	r.freeBuffer()
	options := r.task.Scratch.Merge
	options.Memory += r.arena()
	for _, run := range r.sorted.Runs {
		if 2*run.Longest > options.Memory {
			if err := r.task.Room.Enter(); err != nil {
				return err
			}
			defer r.task.Room.Leave()
			break
		}
	}
	err := sortspill.Merge(r.sorted.Runs, 0, options, r.write)
	for _, run := range r.sorted.Runs {
		if err == nil {
			err = options.Remove(run.Name)
		}
	}
	return err
}

func (r *router) write(route, line []byte, count int, newRoute bool) error {
	if newRoute {
		if err := r.finishPart(); err != nil {
			return err
		}
		if r.partHeader == nil && r.header != nil {
			if err := r.appendRecord(r.header); err != nil {
				return err
			}
			r.partHeader = bytes.Clone(r.pending.Bytes())
			r.pending.Reset()
		}
		r.part = &part{spec: r.spec, task: r.task, codec: r.codec, folder: r.folderOf(route), header: r.partHeader}
	}
	for range count {
		if err := r.appendRecord(line); err != nil {
			return err
		}
		if r.pending.Len() >= routeBlock {
			if err := r.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendRecord drops a routing field that was given by number, with one separator.
func (r *router) appendRecord(line []byte) error {
	if r.picker.Refs[0].IsNamed() {
		return r.pending.Append(line)
	}
	_ = r.picker.Load(line[:len(line)-1]) // It has been loaded before.
	v, separator := &r.picker.Values[0], r.picker.Between()
	start, end := v.Start, v.Start+len(v.Raw)
	switch {
	case v.Kind == fields.Missing:
		start, end = 0, 0
	case bytes.HasPrefix(line[end:], separator):
		end += len(separator)
	default:
		start = max(start-len(separator), 0)
	}
	if err := r.pending.Append(line[:start]); err != nil {
		return err
	}
	return r.pending.Append(line[end:])
}

func (r *router) flush() error {
	defer r.pending.Reset()
	return r.part.add(r.pending.Bytes())
}

func (r *router) finishPart() error {
	if r.part == nil {
		return nil
	}
	defer r.part.free()
	if err := r.flush(); err != nil {
		return err
	}
	return r.part.finish()
}

func (r *router) freeBuffer() {
	if r.sorted.Buffer != nil {
		r.sorted.Buffer.Close()
		r.sorted.Buffer = nil
	}
}

func (r *router) free() {
	r.freeBuffer()
	r.pending.Free()
	if r.part != nil {
		r.part.free()
	}
}

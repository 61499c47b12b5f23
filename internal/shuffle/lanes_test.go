package shuffle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/sortspill"
)

func rangesOf(list ...Range) func() (Range, error) {
	return func() (next Range, _ error) {
		if len(list) > 0 {
			next, list = list[0], list[1:]
		}
		return next, nil
	}
}

func rendering(spec Spec, merge func(sortspill.Visit) error) Range {
	return func(out io.Writer, counts *Counts) error {
		counts.Start(spec)
		r := NewRenderer(spec, newRoom(), out, counts)
		err := r.Finish(merge(r.Visit))
		counts.Results = r.Kept
		return err
	}
}

func TestLanesWriteAndCountAsOneMergeDoes(t *testing.T) {
	orders := []order.Spec{
		{}, {Key: []int{2}, Sort: []order.Field{{Number: 1, Reverse: true}}}, {Sort: []order.Field{{Number: 2, Numeric: true}}},
		{Key: []int{2}, Sort: []order.Field{{Number: 2, Numeric: true, Reverse: true}, {Number: 1}}},
	}
	for seed := range uint64(16) {
		r := rand.New(rand.NewPCG(seed, 6))
		spec := Spec{Partitions: 1, Order: orders[seed%4]}
		spec.Order.Separator = "\t"
		d, runs, keys := &disk{}, []sortspill.Run{}, []int{3, 300, 100_000}[seed%3]
		for range 1 + r.IntN(4) {
			var printed []byte
			for range 5000 {
				length := r.IntN(200)
				if r.IntN(5000) == 0 {
					length = r.IntN(2 * pageSize)
				}
				printed = fmt.Appendf(printed, "%x\t%d%s\t%s\n", r.IntN(keys), r.IntN(keys), ".0"[:2*r.IntN(2)], strings.Repeat("v", length))
			}
			runs = append(runs, d.collect(t, spec, seed%5 == 0, printed)...)
		}
		var want, got bytes.Buffer
		var serial, total Counts
		must(t, rendering(spec, func(visit sortspill.Visit) error { return d.merger(nil, nil)(runs, 0, visit) })(&want, &serial))

		division, err := sortspill.Divide(runs, 0, sortspill.MergeOptions{Open: d.Open}, spec.GroupOfStart())
		must(t, err)
		lanes, size := Lanes{Count: 1 + r.IntN(16), Pages: 1 + r.IntN(2)}, 1+r.Int64N(200_000)
		total.Start(spec)
		must(t, lanes.Write(&got, &total, func() (Range, error) {
			merge, err := division.Next(size)
			if merge == nil {
				return nil, err
			}
			return rendering(spec, merge), nil
		}, func() {}))
		division.Close()
		if !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Fatalf("seed %d: %d bytes of %d, or in the wrong order", seed, got.Len(), want.Len())
		}
		if total.Records != serial.Records || total.Groups != serial.Groups || total.Bytes != serial.Bytes || !slices.Equal(total.HotKeys(), serial.HotKeys()) {
			t.Fatalf("seed %d: %d groups, the largest %v; want %d and %v", seed, total.Groups, total.HotKeys(), serial.Groups, serial.HotKeys())
		}
	}
}

func endless(out io.Writer, _ *Counts) (err error) {
	for block := make([]byte, 100_000); err == nil; {
		_, err = out.Write(block)
	}
	return err
}

func TestLanesStopAtTheFirstErrorInOrder(t *testing.T) {
	first, second := errors.New("first"), errors.New("second")
	secondFailed, stopped := make(chan struct{}), make(chan struct{})
	var out bytes.Buffer
	err := Lanes{Count: 4, Pages: 1}.Write(&out, &Counts{}, rangesOf(
		func(out io.Writer, _ *Counts) error {
			<-secondFailed
			_, err := io.WriteString(out, "before")
			return errors.Join(err, first)
		},
		func(io.Writer, *Counts) error { close(secondFailed); return second },
		func(io.Writer, *Counts) error { <-stopped; return nil },
		endless, endless, endless, endless, endless,
	), func() { close(stopped) })
	if !errors.Is(err, first) || errors.Is(err, second) || out.String() != "before" {
		t.Errorf("got %.20q and %v", out.String(), err)
	}
}

func TestLanesStopWhenTheWriterOrTheDivisionFails(t *testing.T) {
	failure, lanes := errors.New("failure"), Lanes{Count: 3, Pages: 1}
	refusing := record.WriterFunc(func([]byte) error { return failure })
	if err := lanes.Write(refusing, &Counts{}, func() (Range, error) { return endless, nil }, func() {}); !errors.Is(err, failure) {
		t.Errorf("for the writer's error, got %v", err)
	}
	if err := lanes.Write(io.Discard, &Counts{}, func() (Range, error) { return nil, failure }, func() {}); !errors.Is(err, failure) {
		t.Errorf("for the division's error, got %v", err)
	}
}

func TestAPanicInALaneReachesWhoeverWaits(t *testing.T) {
	err := bug.Catch(func() error {
		return OneLane.Write(io.Discard, &Counts{}, rangesOf(func(io.Writer, *Counts) error { panic("in the lane") }), func() {})
	})
	if panicked, ok := errors.AsType[*bug.Error](err); !ok || panicked.Value != "in the lane" || !strings.Contains(panicked.Calls[0], "lanes_test.go") {
		t.Errorf("got %v", err)
	}
}

func TestLanesFitTheirMemory(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 7))
	for range 2000 {
		runs := make([]sortspill.Run, 1+r.IntN(300))
		for i := range runs {
			runs[i] = sortspill.Run{Size: 1 + r.Int64N(64<<20), Longest: r.IntN(1 << r.IntN(24))}
		}
		load, most, memory := LoadOf(runs, 1+r.IntN(4), r.IntN(2) == 0), r.IntN(40), r.Int64N(1<<(20+r.IntN(14)))
		if lanes := load.Plan(most, memory); lanes != OneLane && (lanes.Count > most || lanes.Pages < 1 || int64(lanes.Count)*load.LaneMemory+lanes.pageMemory() > memory) {
			t.Fatalf("%+v for %+v, with at most %d in %d bytes", lanes, load, most, memory)
		}
	}
	runs := slices.Repeat([]sortspill.Run{{Size: 16 << 20, Longest: 100}}, 32)
	if load := LoadOf(runs, 1, false); load.Plan(16, load.Ample(16)).Count != 16 || load.Plan(16, load.Ample(16)*7/8).Count == 16 {
		t.Errorf("%d bytes are not about the least for 16 lanes", load.Ample(16))
	}
	if lanes := LoadOf(runs, 1, false).Plan(16, 256<<20); lanes.Count != 16 {
		t.Errorf("512 MiB of runs in 256 MiB get %+v", lanes)
	}
}

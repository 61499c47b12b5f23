package plan

import (
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

func TestBudgetsHoldAndAdviceSuffices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	step := &task.Step{Mappers: []task.Program{{}}}
	advice := regexp.MustCompile(`--memory (\w+) or more`)
	for range 2000 {
		files := []format.File{{Codec: "xz", Memory: 1 + random.Int64N(70<<20)}, {Pipe: true}, {Size: 1 << 25}, {Codec: "gzip", Memory: 1 << 19}}
		chosen := []format.File{files[random.IntN(2)]}
		for range random.IntN(5) {
			chosen = append(chosen, files[random.IntN(4)])
		}
		sources, _ := Sources(format.Reader{}, chosen, Splitting{})
		b := Budget{Jobs: 1 + random.IntN(64), Memory: 1 + random.Int64N(200<<20), OpenFiles: 4096}
		if err := b.Check([]*task.Step{step}, sources, nil); err != nil {
			b.Memory, _ = text.ParseSize(advice.FindStringSubmatch(err.Error())[1])
		}
		d, err := b.Maps(step, sources), b.Check([]*task.Step{step}, sources, nil)
		slots, share := d.Slots, d.Share
		if err != nil || share.Memory-share.Decoder < step.LeastMemory(false) || int64(slots)*(share.Memory-share.Decoder)+share.Decoder > b.Memory {
			t.Fatalf("%+v for %+v: %d of %+v, %v", b, chosen, slots, share, err)
		}
		need := share.Decoder + 1 + random.Int64N(100<<20)
		b.Memory = b.ToDecode(step, sources, need) + int64(random.IntN(2))*random.Int64N(1<<30)
		if share := b.Maps(step, sources).Share; share.Decoder < need {
			t.Fatalf("%+v for %+v: %+v is short of %d", b, chosen, share, need)
		}
	}
}

func TestOneStreamHasOneDecoder(t *testing.T) {
	sources, _ := Sources(format.Reader{}, []format.File{{Codec: "xz", Memory: 65 << 20}}, Splitting{})
	d := Budget{Jobs: 8, Memory: 128 << 20, OpenFiles: 1024}.Maps(&task.Step{Mappers: []task.Program{{}}}, sources)
	if d.Slots != 8 {
		t.Errorf("got %d tasks at once", d.Slots)
	}
}

package parquet

import (
	"encoding/binary"
	"testing"
)

func TestTimesOutsideADayKeepTheirHours(t *testing.T) {
	const hour = 3_600_000
	for ticks, want := range map[int64]string{
		0: "00:00:00.000", 24 * hour: "24:00:00.000", 48*hour + 1: "48:00:00.001", 240*hour + 61_000: "240:01:01.000",
		-1: "-00:00:00.001", -72 * hour: "-72:00:00.000",
	} {
		got := newClock(Annotation{Scale: 3}).appendTime(nil, binary.LittleEndian.AppendUint64(nil, uint64(ticks)))
		if string(got) != want {
			t.Errorf("%d is %s, want %s", ticks, got, want)
		}
	}
}

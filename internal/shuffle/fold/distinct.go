package fold

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/mrstream/mrstream/internal/format/writable"
)

// uniqueCount counts the distinct values of a group that is sorted by value.
type uniqueCount struct {
	folder *Folder
	limit  int64
	count  int64
	last   []byte
}

func (u *uniqueCount) add(record, value []byte, _ int) error {
	if u.count > 0 && bytes.Equal(value, u.last) || u.limit > 0 && u.count > u.limit {
		return nil
	}
	u.count++
	u.last = append(u.last[:0], value...)
	if u.folder.partial {
		u.folder.pass(record)
	}
	return nil
}

func (u *uniqueCount) end() {
	if !u.folder.partial {
		u.last = strconv.AppendInt(u.last[:0], u.count, 10)
		u.folder.emit(u.last)
	}
	u.count = 0
}

// histogram describes the totals of the items of a group that is sorted by item.
type histogram struct {
	folder *Folder
	open   bool
	item   []byte
	total  int64

	// Few totals differ, since many that do add up to very many records.
	bars      []bar
	compacted int // how many bars there were after the last compaction
	text      []byte
}

// A bar counts the items that have one total.
type bar struct{ total, items int64 }

var errBadCount = errors.New("needs a whole number of up to 64 bits after the value's last tab")

func cutCount(value []byte) (item, count []byte, found bool) {
	if at := bytes.LastIndexByte(value, '\t'); at >= 0 {
		return value[:at], value[at+1:], true
	}
	return value, nil, false
}

func (h *histogram) add(_, value []byte, count int) (err error) {
	item, digits, found := cutCount(value)
	weight := int64(1)
	if found {
		if weight, err = parseLong(digits); err != nil {
			return errBadCount
		}
	}
	if h.open && !bytes.Equal(item, h.item) {
		h.endItem()
	}
	if !h.open {
		h.open, h.item, h.total = true, append(h.item[:0], item...), 0
	}
	h.total += weight * int64(count)
	return nil
}

func (h *histogram) endItem() {
	h.open = false
	if h.folder.partial {
		h.item = strconv.AppendInt(append(h.item, '\t'), h.total, 10)
		h.folder.emit(h.item)
	} else if h.bars = append(h.bars, bar{h.total, 1}); len(h.bars) > 2*h.compacted+256 {
		h.compact()
	}
}

// compact leaves one bar for each total, in rising order.
func (h *histogram) compact() {
	slices.SortFunc(h.bars, func(a, b bar) int { return cmp.Compare(a.total, b.total) })
	merged := h.bars[:1]
	for _, b := range h.bars[1:] {
		if last := &merged[len(merged)-1]; last.total == b.total {
			last.items += b.items
		} else {
			merged = append(merged, b)
		}
	}
	h.bars, h.compacted = merged, len(merged)
}

func (h *histogram) end() {
	if h.endItem(); h.folder.partial {
		return
	}
	h.compact()
	h.text = appendReport(h.text[:0], h.bars)
	h.folder.emit(h.text)
	h.bars, h.compacted = h.bars[:0], 0
}

// appendReport appends the count, least, median, greatest, mean and standard deviation.
func appendReport(dst []byte, bars []bar) []byte {
	var items, sum, seen, median int64
	for _, b := range bars {
		items, sum = items+b.items, sum+b.total*b.items
	}
	mean, squares := float64(sum)/float64(items), 0.0
	for _, b := range bars {
		if seen <= items/2 {
			seen, median = seen+b.items, b.total
		}
		// One at a time and never fused, to round as Hadoop does.
		distance := float64(b.total) - mean
		for range b.items {
			squares += float64(distance * distance)
		}
	}
	for _, n := range [...]int64{items, bars[0].total, median, bars[len(bars)-1].total} {
		dst = append(strconv.AppendInt(dst, n, 10), '\t')
	}
	dst = append(writable.AppendDouble(dst, mean), '\t')
	return writable.AppendDouble(dst, math.Sqrt(squares/float64(items)))
}

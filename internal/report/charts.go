package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/text"
)

// Across a chart, places are percentages, so that it fills any window and its labels
// keep their size. Down it they are pixels.
type chart struct {
	Height float64
	Boxes  []box
	Labels []label
	Note   string
}

type box struct {
	X, Y, Width, Height float64
	Class, Title        string
}

type label struct {
	X    float64
	Text string
}

const (
	// thinnest is the width below which an attempt can't be told from its neighbours.
	thinnest       = 0.25
	timelineHeight = 320
	rowHeight      = 26
	barsHeight     = 130
	mostBars       = 120
)

// Name is how messages name an attempt's task.
func (a attempt) Name(steps int) string {
	name := fmt.Sprint(a.Phase, " ", a.Task)
	if steps > 1 {
		name = fmt.Sprint("step ", a.Step, " ", name)
	}
	if a.Number > 1 {
		name += fmt.Sprint(", attempt ", a.Number)
	}
	return name
}

func (a attempt) class() string {
	if a.Status == succeeded {
		return a.Phase
	}
	return a.Status
}

// rows puts each attempt, in order of their starts, in the first row that is free.
func rows(attempts []attempt) (rows [][]attempt) {
	for _, a := range attempts {
		i := slices.IndexFunc(rows, func(row []attempt) bool { return row[len(row)-1].End <= a.Start })
		if i < 0 {
			i, rows = len(rows), append(rows, nil)
		}
		rows[i] = append(rows[i], a)
	}
	return rows
}

// Timeline draws runs of brief attempts as one box each, and failures over all else.
func (p page) Timeline() chart {
	rows := rows(p.Attempts)
	height := min(rowHeight, timelineHeight/float64(max(len(rows), 1)))
	c := chart{Height: height * float64(len(rows)), Labels: timeLabels(p.Elapsed)}
	var failures []box
	for i, row := range rows {
		for len(row) > 0 {
			n := p.briefRun(row)
			first, last := row[0], row[n-1]
			b := box{
				X: min(portion(first.Start, p.Elapsed), 100-thinnest), Y: float64(i) * height,
				Width: max(portion(last.End-first.Start, p.Elapsed), thinnest), Height: max(height*0.85, 1), Class: first.class(),
				Title: fmt.Sprintf("%s: %s in %s\n%s", first.Name(len(p.Steps)), first.Status, text.Duration(first.Took().Duration()), first.Input),
			}
			if n > 1 {
				b.Class += " many"
				b.Title = fmt.Sprintf("%s %s attempts %s in %s", text.Number(n), first.Phase, first.Status, text.Duration((last.End - first.Start).Duration()))
				c.Note = "A striped bar stands for many brief attempts."
			} else if b.Width > thinnest && height >= 6 {
				b.Class += " apart"
			}
			row = row[n:]
			if first.Status == failed {
				failures = append(failures, b)
			} else {
				c.Boxes = append(c.Boxes, b)
			}
		}
	}
	c.Boxes = append(c.Boxes, failures...)
	return c
}

// briefRun returns how many of a row's first attempts share a box.
func (p page) briefRun(row []attempt) int {
	brief := func(from, to seconds) bool { return portion(to-from, p.Elapsed) < thinnest }
	n := 1
	for first := row[0]; n < len(row) && brief(first.Start, first.End); n++ {
		if a := row[n]; !brief(row[n-1].End, a.End) || a.Status != first.Status || a.Phase != first.Phase || a.Step != first.Step {
			break
		}
	}
	return n
}

// timeLabels marks up to eight round times.
func timeLabels(elapsed seconds) (labels []label) {
	total, every := elapsed.Duration(), time.Millisecond
	for _, factor := range []float64{2, 2.5, 2, 2, 2.5, 2, 2, 2.5, 2, 2, 2.5, 2, 3, 2, 2, 2.5, 2, 3} { // up to half an hour
		if 8*every < total {
			every = time.Duration(float64(every) * factor)
		}
	}
	for 8*every < total {
		every *= 2
	}
	for at := time.Duration(0); float64(at) < 0.95*float64(total); at += every {
		labels = append(labels, label{portion(at, total), at.String()})
	}
	return labels
}

// PartitionChart gives many partitions a bar for the largest of each few, so that none stands out unseen.
func (s step) PartitionChart() chart {
	largest, total := s.largestPartition()
	each := (len(s.Partitions) + mostBars - 1) / mostBars
	bars := (len(s.Partitions) + each - 1) / each
	width := min(100/float64(bars), 12.5)
	c := chart{Height: barsHeight, Note: fmt.Sprintf("The largest is partition %d, with %s (%s). The mean is %s.",
		largest.Number, text.Size(largest.Bytes), percent(largest.Bytes, total), text.Size(total/int64(len(s.Partitions))))}
	if each > 1 {
		c.Note += fmt.Sprintf(" Each bar is the largest of %d.", each)
	}
	for few := range slices.Chunk(s.Partitions, each) {
		i := len(c.Boxes)
		p := slices.MaxFunc(few, func(a, b partition) int { return cmp.Compare(a.Bytes, b.Bytes) })
		height := math.Ceil(portion(p.Bytes, largest.Bytes) * barsHeight / 100)
		c.Boxes = append(c.Boxes, box{
			X: float64(i) * width, Y: barsHeight - height, Width: 0.85 * width, Height: height, Class: reducePhase,
			Title: fmt.Sprintf("partition %d: %s, %s", p.Number, text.Size(p.Bytes), text.Count(p.Records, "record")),
		})
		if i%((bars+9)/10) == 0 {
			c.Labels = append(c.Labels, label{float64(i) * width, fmt.Sprint(few[0].Number)})
		}
	}
	return c
}

type user struct {
	name, class string
	time        seconds
}

// users returns those that took any processor time.
func (p processor) users() []user {
	all := []user{{"mappers", mapPhase, p.Mappers}, {"combiners", "combine", p.Combiners}, {"reducers", reducePhase, p.Reducers}}
	return append(slices.DeleteFunc(all, func(u user) bool { return u.time == 0 }), user{"mrstream", "own", p.Mrstream})
}

// Shares lays the users of processor time side by side.
func (p processor) Shares() (boxes []box) {
	x := 0.0
	for _, u := range p.users() {
		title := fmt.Sprintf("%s %s (%s)", u.name, text.Duration(u.time.Duration()), percent(u.time, p.Total()))
		width := portion(u.time, p.Total())
		boxes, x = append(boxes, box{X: x, Width: width, Height: 16, Class: u.class, Title: title}), x+width
	}
	return boxes
}

// Total is all the processor time.
func (p processor) Total() seconds { return p.Mappers + p.Combiners + p.Reducers + p.Mrstream }

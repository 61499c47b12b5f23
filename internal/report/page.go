package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/text"
)

//go:embed page.html
var pageTemplate string

// The page lists only so many of each thing. The JSON has them all.
const (
	listedRows     = 10
	listedFailures = 20
)

// A page is a report as page.html sees it.
type page struct{ *Report }

func (r *Report) writePage(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"shown": shown, "few": few, "number": text.Number[int64], "size": text.Size[int64], "count": text.Count[int],
		"percent": percent[int64], "portion": portion[int64],
		"time": func(s seconds) string { return text.Duration(s.Duration()) },
		"at":   func(place float64) string { return fmt.Sprintf("%.2f", place) },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, page{r})
}

// shown makes visible what a browser would drop or act on, such as a change of direction.
func shown(s string) string {
	return strings.Join(convert(strings.Split(s, "\n"), text.Printable), "\n")
}

func few(list []string) string {
	if more := len(list) - listedRows; more > 0 {
		list = append(slices.Clone(list[:listedRows]), fmt.Sprintf("and %s more", text.Number(more)))
	}
	return shown(strings.Join(list, "\n"))
}

// Slowest returns the attempts that took longest.
func (p page) Slowest() []attempt {
	sorted := slices.SortedStableFunc(slices.Values(p.Attempts), func(a, b attempt) int { return cmp.Compare(b.Took(), a.Took()) })
	return sorted[:min(len(sorted), listedRows)]
}

// Writes reports whether the job had write tasks.
func (r *Report) Writes() bool {
	return slices.ContainsFunc(r.Attempts, func(a attempt) bool { return a.Phase == writePhase })
}

type failures struct {
	Last []attempt
	All  int
}

// Failures returns the last that failed, since those end a job, the latest first.
func (p page) Failures() failures {
	all := slices.DeleteFunc(slices.Clone(p.Attempts), func(a attempt) bool { return a.Status != failed })
	slices.SortStableFunc(all, func(a, b attempt) int { return cmp.Compare(b.End, a.End) })
	return failures{all[:min(len(all), listedFailures)], len(all)}
}

type placedKey struct {
	hotKey
	Partition int
}

// HotKeys returns the largest of the keys that the partitions list. Beyond as many as
// one partition lists, an unlisted key could be larger.
func (s step) HotKeys() (keys []placedKey) {
	listed := 0
	for _, p := range s.Partitions {
		listed = max(listed, len(p.HotKeys))
		for _, key := range p.HotKeys {
			keys = append(keys, placedKey{key, p.Number})
		}
	}
	slices.SortStableFunc(keys, func(a, b placedKey) int { return cmp.Compare(b.Records, a.Records) })
	return slices.DeleteFunc(keys[:listed], func(k placedKey) bool { return k.Records < 2 })
}

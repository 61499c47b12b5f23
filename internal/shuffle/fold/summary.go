package fold

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/text"
)

// A Summary is a built-in reducer that makes one record of each group, such as @count,sum:amount.
//
// A map task turns each record into a tally of one, and the sort buffer's hash table adds that to
// the tally of its group as it arrives. The reducer adds up what is left. For distinct, each value
// is a record of its own that sorts behind its group's tallies, so any number of them can be counted.
type Summary struct {
	// Key has the fields that a result starts with. Like all fields here, they count among the
	// picked ones, from 1.
	Key        []int       `json:",omitempty"`
	Aggregates []Aggregate `json:",omitempty"`
	// NA has more spellings of "no value".
	NA []string `json:",omitempty"`
	// KeyIsPlain is set if the sort key is just the key's fields, in order, as text.
	KeyIsPlain bool `json:",omitempty"`
}

// An Aggregate is one figure of a summary.
type Aggregate struct {
	Op    string
	Field int `json:",omitempty"`
	// NumbersOnly refuses text in min and max, and empty values.
	NumbersOnly bool `json:",omitempty"`
}

// IsSet is false for the zero Summary.
func (s Summary) IsSet() bool { return s.Aggregates != nil }

// A tally is what is known of some records of one group:
//
//	count of records
//	for sum and mean:  count of values, and their sum if there are any
//	for min and max:   the best value's rank and its spelling, both empty if there is none
//	the spelling of each key field, unless the sort key tells them all
//
// Counts are varints, and texts have their length before them.

// distinctMark is the value of a record for distinct. No tally is of zero records.
var distinctMark = []byte{0}

// IsTally is false for the value of a record for distinct.
func IsTally(value []byte) bool { return value[0] != 0 }

// A Tallier makes and adds tallies, for one map task.
type Tallier struct {
	Summary
	merged, rank []byte
	exact        decimalSum
	// met has what each min and max has been given.
	met []mixture
}

type mixture struct {
	hasNumbers bool
	texts      int64
	example    string
}

func (m *mixture) addText(v *fields.Value) {
	if m.texts++; m.texts == 1 {
		m.example = text.Excerpt(v.Text())
	}
}

// Mixed counts the texts that a min or max has met among numbers, and returns one of them.
func (t *Tallier) Mixed() (texts int64, example string) {
	for _, m := range t.met {
		if m.hasNumbers && m.texts > texts {
			texts, example = m.texts, m.example
		}
	}
	return texts, example
}

// NewTallier returns a tallier, which is not safe for concurrent use.
func (s Summary) NewTallier() *Tallier {
	return &Tallier{Summary: s, met: make([]mixture, len(s.Aggregates))}
}

// hasValue is false for what is left out, as SQL leaves out NULL.
func (s *Summary) hasValue(a *Aggregate, v *fields.Value) bool {
	if v.Kind <= fields.Null && !a.NumbersOnly {
		return false
	}
	content := v.Text()
	if len(content) > 0 && (content[0] <= ' ' || content[len(content)-1] <= ' ') {
		content = trimBlanks(content)
	}
	return (len(content) > 0 || a.NumbersOnly) && !slices.ContainsFunc(s.NA, func(na string) bool { return na == string(content) })
}

// AppendTally appends the tally of the record that the picker has loaded.
func (t *Tallier) AppendTally(dst []byte, p *fields.Picker, line []byte) (_ []byte, err error) {
	dst = append(dst, 1)
	for i := range t.Aggregates {
		a := &t.Aggregates[i]
		if a.Op == Count || a.Op == Distinct {
			continue
		}
		v := &p.Values[a.Field-1]
		hasValue, isExtreme := t.hasValue(a, v), a.Op == Min || a.Op == Max
		switch {
		case !hasValue && isExtreme:
			dst = append(dst, 0, 0)
		case !hasValue:
			dst = append(dst, 0)
		case isExtreme:
			dst, err = t.appendExtreme(dst, v, a.NumbersOnly, &t.met[i])
		default:
			dst, err = appendTerm(append(dst, 1), v.Text())
		}
		if err != nil {
			return nil, reject(*a, p, line, err)
		}
	}
	if !t.KeyIsPlain || slices.ContainsFunc(t.Key, func(field int) bool { return !p.Values[field-1].IsPlain() }) {
		for _, field := range t.Key {
			dst = appendText(dst, p.Values[field-1].Raw)
		}
	}
	return dst, nil
}

const commaAdvice = "decimal commas and thousands separators are not read, so write 3.5 for 3,5 and 1200 for 1,200"

var decimalComma = regexp.MustCompile(`^[-+]?[0-9][0-9. ]*(,[0-9]+)+(\.[0-9]+)?$`)

func hasDecimalComma(content []byte) bool {
	return bytes.IndexByte(content, ',') > 0 && decimalComma.Match(trimBlanks(content))
}

func reject(a Aggregate, p *fields.Picker, line []byte, complaint error) error {
	content, advice := p.Values[a.Field-1].Text(), "if it stands for no value, name it with --na"
	switch {
	case hasDecimalComma(content):
		advice = commaAdvice
	case len(trimBlanks(content)) == 0:
		advice = fmt.Sprintf("@%s:%s leaves out empty values", a.Op, p.Refs[a.Field-1])
	}
	return fields.Reject(line, "@%s needs a number in field %s, but %s %v (%s)", a.Op, p.Refs[a.Field-1], text.Excerpt(content), complaint, advice)
}

// appendExtreme ranks JSON as jq does. Other fields have no types, so their numbers rank by
// value, and below all other text.
func (t *Tallier) appendExtreme(dst []byte, v *fields.Value, numbersOnly bool, met *mixture) ([]byte, error) {
	const number, other = 1, 2
	if v.Kind != fields.Text && !numbersOnly {
		t.rank = order.AppendValue(t.rank[:0], v)
		if met.hasNumbers = met.hasNumbers || v.Kind == fields.Number; v.Kind == fields.String {
			met.addText(v)
		}
		return appendText(appendText(dst, t.rank), v.Raw), nil
	}
	spelling := v.Raw
	n, _, err := parseNumber(v.Text())
	switch {
	case err == nil:
		t.rank, spelling = n.AppendColumn(append(t.rank[:0], number)), trimBlanks(spelling)
		met.hasNumbers = true
	case numbersOnly || hasDecimalComma(v.Text()):
		return nil, err
	default:
		t.rank = append(append(t.rank[:0], other), v.Text()...)
		met.addText(v)
	}
	return appendText(appendText(dst, t.rank), spelling), nil
}

// AppendDistinct appends what follows the group's sort key in the key of a record for the
// aggregate with that index, and returns that record's value. That is nil if there is no record.
func (t *Tallier) AppendDistinct(dst []byte, p *fields.Picker, index int) (key, value []byte) {
	a := &t.Aggregates[index]
	if !t.hasValue(a, &p.Values[a.Field-1]) {
		return nil, nil
	}
	return order.AppendValue(append(dst, byte(index)), &p.Values[a.Field-1]), distinctMark
}

// longTally is the length from which a tally is left to the reducer, so that one huge value
// doesn't make every later record of its group slow.
const longTally = 4 << 10

// Combine adds two tallies of one key, the earlier first. It is a [sortspill.Buffer]'s Combine.
func (t *Tallier) Combine(kept, more []byte) []byte {
	if len(kept) == 0 || !IsTally(kept) { // The keys that sample ranges have no value.
		return kept
	}
	if len(kept)+len(more) > longTally {
		return nil
	}
	a, b := tally(kept), tally(more)
	out := binary.AppendUvarint(t.merged[:0], a.count()+b.count())
	for i := range t.Aggregates {
		switch op := t.Aggregates[i].Op; op {
		case Sum, Mean:
			out = t.addSums(out, &a, &b)
		case Min, Max:
			best, other := a.extreme(), b.extreme()
			if other.beats(best, op) {
				best = other
			}
			out = appendText(appendText(out, best.rank), best.spelling)
		}
	}
	t.merged = append(out, a...)
	return t.merged
}

func (t *Tallier) addSums(out []byte, a, b *tally) []byte {
	countA, x := a.sum()
	countB, y := b.sum()
	out = binary.AppendUvarint(out, countA+countB)
	if countA+countB == 0 {
		return out
	}
	if sum, fits := x.plus(y); fits {
		return sum.appendTo(out)
	}
	x.addTo(&t.exact)
	y.addTo(&t.exact)
	return term{text: string(t.exact.take())}.appendTo(out)
}

// A tally is read from its front.
type tally []byte

func (t *tally) count() uint64 {
	n, length := binary.Uvarint(*t)
	*t = (*t)[length:]
	return n
}

func (t *tally) text() []byte {
	length := t.count()
	content := (*t)[:length]
	*t = (*t)[length:]
	return content
}

func appendText(dst, content []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(content))), content...)
}

// A candidate is the best value so far of a min or max. Without a rank there is none.
type candidate struct{ rank, spelling []byte }

func (t *tally) extreme() candidate { return candidate{t.text(), t.text()} }

// beats is false on a tie, so that the first stays.
func (c candidate) beats(earlier candidate, op string) bool {
	if len(c.rank) == 0 || len(earlier.rank) == 0 {
		return len(c.rank) > 0
	}
	order := bytes.Compare(c.rank, earlier.rank)
	return order < 0 && op == Min || order > 0 && op == Max
}

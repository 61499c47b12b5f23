package fold

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math/big"
	"strconv"
)

// A term is an exact number in a sum: units × 10^-decimals or, if that cannot hold it, its text.
// At four words, the compiler keeps it in registers.
type term struct {
	units    int64
	decimals uint8
	text     string
}

const (
	// mostDigits keeps the sum of two terms within 64 bits.
	mostDigits = 18
	mostUnits  = 1e18
	// asText stands in the place of a stored term's decimals.
	asText = 0xff
)

// appendTerm appends the stored form of a number.
func appendTerm(dst, value []byte) ([]byte, error) {
	if t, ok := shortTerm(value); ok {
		return t.appendTo(dst), nil
	}
	_, written, err := parseNumber(value)
	if err == nil {
		_, err = writtenDecimals(written)
	}
	return term{text: string(written)}.appendTo(dst), err
}

// shortTerm reads a few digits, with a minus sign, a point, or neither.
func shortTerm(value []byte) (t term, ok bool) {
	negative := len(value) > 0 && value[0] == '-'
	if negative {
		value = value[1:]
	}
	if len(value) == 0 || len(value) > mostDigits || value[0] == '.' {
		return t, false
	}
	point := false
	for i, c := range value {
		switch {
		case c-'0' <= 9:
			t.units = t.units*10 + int64(c-'0')
		case c == '.' && !point:
			point, t.decimals = true, uint8(len(value)-i-1)
		default:
			return t, false
		}
	}
	if negative {
		t.units = -t.units
	}
	return t, true
}

func (t term) appendTo(dst []byte) []byte {
	if t.text != "" {
		return appendText(append(dst, asText), []byte(t.text))
	}
	return binary.AppendVarint(append(dst, t.decimals), t.units)
}

func (t *tally) sum() (values uint64, sum term) {
	values = t.count()
	if values == 0 {
		return 0, sum
	}
	decimals := (*t)[0]
	*t = (*t)[1:]
	if decimals == asText {
		return values, term{text: string(t.text())}
	}
	units, length := binary.Varint(*t)
	*t = (*t)[length:]
	return values, term{units: units, decimals: decimals}
}

// plus adds two terms, if they and their sum are all short.
func (t term) plus(other term) (sum term, fits bool) {
	if t.text != "" || other.text != "" {
		return sum, false
	}
	if t.decimals > other.decimals {
		t, other = other, t
	}
	for ; t.decimals < other.decimals; t.decimals++ {
		if max(t.units, -t.units) >= mostUnits/10 {
			return sum, false
		}
		t.units *= 10
	}
	t.units += other.units
	return t, max(t.units, -t.units) < mostUnits
}

// appendDigits appends a short term as a number.
func (t term) appendDigits(dst []byte) []byte {
	if t.units < 0 {
		dst = append(dst, '-')
	}
	var room [mostDigits + 2]byte
	digits := strconv.AppendInt(room[:0], max(t.units, -t.units), 10)
	whole := len(digits) - int(t.decimals)
	switch {
	case t.decimals == 0:
		return append(dst, digits...)
	case whole <= 0:
		return append(append(dst, "0.000000000000000000"[:2-whole]...), digits...)
	}
	return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
}

func (t term) addTo(sum *decimalSum) {
	var room [2 * mostDigits]byte
	digits := append(room[:0], t.text...)
	if t.text == "" {
		digits = t.appendDigits(digits)
	}
	_ = sum.add(nil, digits, 1) // It was checked when it was read.
}

var errHugeMean = errors.New("the mean is too large for a double")

// appendMean appends the double that is nearest to sum / count, in its shortest form.
func appendMean(dst, sum []byte, count uint64) ([]byte, error) {
	exact, _ := new(big.Rat).SetString(string(sum))
	if exact == nil {
		return nil, errHugeMean
	}
	mean, _ := exact.Quo(exact, new(big.Rat).SetUint64(count)).Float64()
	digits, err := json.Marshal(mean + 0)
	if err != nil {
		return nil, errHugeMean
	}
	return append(dst, digits...), nil
}

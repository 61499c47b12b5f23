package parquet

import (
	"slices"
	"strconv"
)

// A Variant column holds values of any shape, as JSON does. Each is stored in a binary form,
// with the names of its members in a dictionary beside it. A writer may also shred out the parts
// that have a usual type, into ordinary columns.
const (
	variantNames = "metadata"
	variantValue = "value"
	variantTyped = "typed_value"
)

// isVariant reports whether a group's members are those that the annotation promises.
func isVariant(members []*field) bool {
	names := indexByName(members)[variantNames]
	return names != nil && names.isBinary() && isShredded(slices.DeleteFunc(slices.Clone(members), func(f *field) bool { return f == names }))
}

func (f *field) isBinary() bool { return f.shape == scalar && f.leaf.Type == Bytes }

func isShredded(members []*field) bool {
	isPart := func(f *field) bool { return f.shape == object && isShredded(f.children) }
	return len(members) == len(indexByName(members)) && !slices.ContainsFunc(members, func(f *field) bool {
		if f.name == variantTyped {
			return f.shape == mapping || f.shape == variant || slices.ContainsFunc(f.children, func(part *field) bool { return !isPart(part) })
		}
		return f.name != variantValue || !f.isBinary()
	})
}

// A variantReader is the state of one value of a Variant column.
type variantReader struct {
	at    *place
	names []byte
	// left is how many more parts the binary value can have. Its offsets could otherwise lead to one many times.
	left  int
	depth int
}

func (p *Printer) printVariant(it *item) {
	names := it.member(variantNames)
	if !names.isPresent() {
		it.lead.pages.at.damaged("a variant has no metadata")
	}
	p.variant = variantReader{at: &names.lead.pages.at, names: names.lead.values.next()}
	p.printShredded(it)
	names.lead.advance()
}

func (it *item) member(name string) *item {
	for _, member := range it.children {
		if member.name == name {
			return member
		}
	}
	return nil
}

func (it *item) isPresent() bool { return it != nil && it.lead.defined >= it.defined }

// printShredded prints a group that has a binary value, a typed one, or for an object both.
func (p *Printer) printShredded(it *item) {
	if !it.isPresent() {
		p.printJSON(it)
		return
	}
	value, typed := it.member(variantValue), it.member(variantTyped)
	var binary []byte
	if value.isPresent() {
		binary = value.lead.values.next()
	}
	p.variant.left = len(binary)
	switch {
	case !typed.isPresent():
		if p.printBinary(binary); typed != nil {
			typed.skip()
		}
	case typed.kind == objectItem:
		p.printShreddedObject(typed, binary)
	case typed.kind == arrayItem:
		p.printItems(typed, '[', ']', (*Printer).printShredded)
	default:
		p.printJSON(typed)
	}
	if value != nil {
		value.lead.advance()
	}
}

func (p *Printer) printShreddedObject(typed *item, rest []byte) {
	p.out = append(p.out, '{')
	count := 0
	for _, member := range typed.children {
		if !member.member(variantValue).isPresent() && !member.member(variantTyped).isPresent() {
			for _, c := range member.columns {
				c.advance()
			}
			continue
		}
		p.printName([]byte(member.name), count)
		p.printShredded(member)
		count++
	}
	if len(rest) > 0 && rest[0]&3 == binaryObject {
		p.variant.left = len(rest)
		p.printBinaryParts(rest, count)
	}
	p.out = append(p.out, '}')
}

func (p *Printer) printName(name []byte, index int) {
	if index > 0 {
		p.out = append(p.out, ',')
	}
	p.printScalar(&stringText, name)
	p.out = append(p.out, ':')
	p.makeRoom()
}

// The kinds of binary value, in the two low bits of its first byte.
const (
	binaryPrimitive = iota
	binaryShortString
	binaryObject
	binaryArray
)

// primitives has the size and the text of each type by its number. A size of -1 is stated before the value.
var primitives = func() (all [21]primitive) {
	like := func(kind Type, a Annotation) primitive {
		leaf := &Node{Type: kind, Length: 16, Annotation: a}
		return primitive{leaf.width(), textOf(leaf)}
	}
	word := func(text string) primitive {
		return primitive{0, scalarText{bare, func(dst, _ []byte) []byte { return append(dst, text...) }}}
	}
	integer := func(size int) primitive { return primitive{size, scalarText{bare, appendLittleEndian}} }
	decimal := func(size int) primitive {
		return primitive{1 + size, scalarText{bare, func(dst, v []byte) []byte {
			return placePoint(appendLittleEndian(dst, v[1:]), len(dst), int(v[0]))
		}}}
	}
	timestamp := func(decimals int, utc bool) primitive {
		return like(Int64, Annotation{Meaning: Timestamp, Scale: decimals, UTC: utc})
	}
	return [...]primitive{
		word("null"), word("true"), word("false"), integer(1), integer(2), integer(4), integer(8), like(Double, Annotation{}),
		decimal(4), decimal(8), decimal(16), like(Int32, Annotation{Meaning: Date}), timestamp(6, true), timestamp(6, false),
		like(Float, Annotation{}), {-1, textOf(&Node{Type: Bytes})}, {-1, stringText}, like(Int64, Annotation{Meaning: Time, Scale: 6}),
		timestamp(9, true), timestamp(9, false), like(FixedBytes, Annotation{Meaning: UUID}),
	}
}()

type primitive struct {
	size int
	text scalarText
}

func appendLittleEndian(dst, value []byte) []byte {
	if len(value) == 4 || len(value) == 8 {
		return strconv.AppendInt(dst, integerOf(value), 10)
	}
	var room [16]byte
	reversed := append(room[:0], value...)
	slices.Reverse(reversed)
	return appendBigEndian(dst, reversed)
}

// slice returns length bytes of data from start on.
func (v *variantReader) slice(data []byte, start, length int) []byte {
	if length < 0 || start+length > len(data) {
		v.at.damaged("a variant is shorter than it states")
	}
	return data[start : start+length]
}

func (v *variantReader) number(data []byte, start, size int) (number int) {
	for i, b := range v.slice(data, start, size) {
		number |= int(b) << (8 * i)
	}
	return number
}

func (v *variantReader) name(id int) []byte {
	size := v.number(v.names, 0, 1)>>6 + 1
	count := v.number(v.names, 1, size)
	if id >= count {
		v.at.damaged("a variant asks for name %d of %d", id, count)
	}
	start, end := v.number(v.names, 1+size*(id+1), size), v.number(v.names, 1+size*(id+2), size)
	return v.slice(v.names, 1+size*(count+2)+start, end-start)
}

// printBinary prints the value that data starts with.
func (p *Printer) printBinary(data []byte) {
	v := &p.variant
	if len(data) == 0 {
		p.out = append(p.out, "null"...)
		return
	}
	if v.left--; v.left < 0 {
		v.at.damaged("a variant's parts overlap")
	}
	switch kind, detail := data[0]&3, int(data[0]>>2); {
	case kind == binaryShortString:
		p.printScalar(&stringText, v.slice(data, 1, detail))
	case kind == binaryObject:
		p.out = append(p.out, '{')
		p.printBinaryParts(data, 0)
		p.out = append(p.out, '}')
	case kind == binaryArray:
		p.out = append(p.out, '[')
		p.printBinaryParts(data, 0)
		p.out = append(p.out, ']')
	case detail >= len(primitives):
		v.at.unsupported("a variant of type %d", detail)
	case primitives[detail].size < 0:
		p.printScalar(&primitives[detail].text, v.slice(data, 5, v.number(data, 1, 4)))
	default:
		p.printScalar(&primitives[detail].text, v.slice(data, 1, primitives[detail].size))
	}
}

// printBinaryParts prints an object's members or an array's items, after so many others. The
// value has their count, an object's ids of names, their offsets, and then the parts themselves.
func (p *Printer) printBinaryParts(data []byte, before int) {
	const mostDepth = 1000
	v, header := &p.variant, int(data[0]>>2)
	if v.depth++; v.depth > mostDepth {
		v.at.unsupported("a variant of over %d levels", mostDepth)
	}
	offsetSize, idSize, isLarge := header&3+1, 0, header>>2&1
	if data[0]&3 == binaryObject {
		idSize, isLarge = header>>2&3+1, header>>4&1
	}
	countSize := 1 + 3*isLarge
	count := v.number(data, 1, countSize)
	ids := 1 + countSize
	offsets := ids + count*idSize
	parts := offsets + (count+1)*offsetSize
	for i := range count {
		if idSize > 0 {
			p.printName(v.name(v.number(data, ids+i*idSize, idSize)), before+i)
		} else if i > 0 {
			p.out = append(p.out, ',')
			p.makeRoom()
		}
		start := parts + v.number(data, offsets+i*offsetSize, offsetSize)
		v.slice(data, start, 1)
		p.printBinary(data[start:])
	}
	v.depth--
}

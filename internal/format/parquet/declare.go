package parquet

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Member is a column that is to be written, or a part of a nested one.
type Member struct {
	Name string
	// Type is one of the nested types, or a scalar one as scalarTypeOf spells it.
	Type     string
	Required bool
	// Members are a struct's own, a list's item, or a map's key and value.
	Members Members
}

// Members are the columns of a file, or the parts of a nested one.
type Members []*Member

// AnyType is for the column that a writer omits, if it has no other. Its values are not checked.
const AnyType = "any"

const (
	listType, mapType, structType = "list", "map", "struct"
	// nullType holds only nulls, and so gives way to any other.
	nullType = "null"
	// mostDeclaredNesting keeps every level within a byte.
	mostDeclaredNesting = 100
	mostPrecision       = 76
)

type namedType struct {
	name string
	node Node
}

func annotated(stored Type, length int, a Annotation) Node {
	return Node{Type: stored, Length: length, Annotation: a}
}

func sizedInteger(bits int, unsigned bool) Node {
	return annotated(Int32+Type(bits/64), 0, Annotation{Meaning: Integer, Bits: bits, Unsigned: unsigned})
}

// plainTypes are the scalar types that take no numbers.
var plainTypes = []namedType{
	{"boolean", Node{Type: Boolean}},
	{"byte", sizedInteger(8, false)}, {"short", sizedInteger(16, false)}, {"int", Node{Type: Int32}}, {"long", Node{Type: Int64}},
	{"ubyte", sizedInteger(8, true)}, {"ushort", sizedInteger(16, true)}, {"uint", sizedInteger(32, true)}, {"ulong", sizedInteger(64, true)},
	{"half", annotated(FixedBytes, 2, Annotation{Meaning: Float16})}, {"float", Node{Type: Float}}, {"double", Node{Type: Double}},
	{"string", annotated(Bytes, 0, Annotation{Meaning: String})}, {"enum", annotated(Bytes, 0, Annotation{Meaning: Enum})},
	{"json", annotated(Bytes, 0, Annotation{Meaning: JSON})}, {"bson", annotated(Bytes, 0, Annotation{Meaning: BSON})},
	{"binary", Node{Type: Bytes}}, {"uuid", annotated(FixedBytes, 16, Annotation{Meaning: UUID})},
	{"date", annotated(Int32, 0, Annotation{Meaning: Date})}, {"interval", annotated(FixedBytes, 12, Annotation{Meaning: Interval})},
	{nullType, annotated(Int32, 0, Annotation{Meaning: Null})},
}

// typeAliases are what Spark, DuckDB and pyarrow call some of them.
var typeAliases = map[string]string{
	"bool": "boolean", "tinyint": "byte", "smallint": "short", "integer": "int", "bigint": "long", "varchar": "string", "text": "string",
	"int8": "byte", "int16": "short", "int32": "int", "int64": "long", "uint8": "ubyte", "uint16": "ushort", "uint32": "uint", "uint64": "ulong",
	"float16": "half", "float32": "float", "float64": "double", "array": listType,
}

var scalarForm = regexp.MustCompile(`^([a-z0-9]+)(?:\(([0-9]{1,6})(?:,([0-9]{1,6}))?\))?$`)

// leafOf returns how a scalar type is stored.
func leafOf(name string) (Node, error) {
	if i := slices.IndexFunc(plainTypes, func(t namedType) bool { return t.name == name }); i >= 0 {
		return plainTypes[i].node, nil
	}
	match := append(scalarForm.FindStringSubmatch(name), "", "", "", "")
	first, _ := strconv.Atoi(match[2])
	second, _ := strconv.Atoi(match[3])
	switch base, utc := strings.CutSuffix(match[1], "tz"); {
	case match[1] == "decimal":
		if first < 1 || first > mostPrecision || second > first {
			return Node{}, fmt.Errorf("%s needs 1 to %d digits in all, and then how many of them follow the point, as in decimal(9,2)", name, mostPrecision)
		}
		return decimalLeaf(first, second), nil
	case match[1] == "binary" && first > 0 && match[3] == "":
		return Node{Type: FixedBytes, Length: first}, nil
	case base == "time" || base == "timestamp":
		if match[2] == "" {
			first = 6
		}
		if first != 3 && first != 6 && first != 9 || match[3] != "" {
			return Node{}, fmt.Errorf("%s must have 3, 6 or 9 decimals, as in %s(3)", name, match[1])
		}
		leaf := annotated(Int64, 0, Annotation{Meaning: Timestamp, Scale: first, UTC: utc})
		if base == "time" {
			leaf.Annotation.Meaning, leaf.Type = Time, Int32+Type(min(first/6, 1))
		}
		return leaf, nil
	}
	return Node{}, fmt.Errorf("%q is not a type; the usual ones are boolean, int, long, float, double, decimal(9,2), string, binary, "+
		"date, time, timestamp, timestamptz, uuid, json, list<T>, map<K,V> and struct<NAME:T,...>", name)
}

func decimalLeaf(precision, scale int) Node {
	a := Annotation{Meaning: Decimal, Precision: precision, Scale: scale}
	switch {
	case precision <= 9:
		return annotated(Int32, 0, a)
	case precision <= 18:
		return annotated(Int64, 0, a)
	}
	return annotated(FixedBytes, int(math.Ceil((float64(precision)*math.Log2(10)+1)/8)), a)
}

// scalarTypeOf returns the type that takes back what textOf prints of a column.
func scalarTypeOf(leaf *Node) string {
	a := leaf.Annotation
	switch {
	case leaf.Type == Int96:
		return "timestamp(9)"
	case a.Meaning == Null:
		return nullType
	case a.Meaning == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", a.Precision, a.Scale)
	case a.Meaning == Time || a.Meaning == Timestamp:
		name := map[Meaning]string{Time: "time", Timestamp: "timestamp"}[a.Meaning] + map[bool]string{true: "tz"}[a.UTC]
		return strings.TrimSuffix(fmt.Sprintf("%s(%d)", name, a.Scale), "(6)")
	case leaf.Type == FixedBytes && (a.Meaning == String || a.Meaning == Enum):
		return "string"
	}
	for _, wanted := range []Annotation{a, {}} {
		for _, t := range plainTypes {
			if t.node.Type == leaf.Type && t.node.Annotation == wanted && t.node.width() == leaf.width() {
				return t.name
			}
		}
	}
	return fmt.Sprintf("binary(%d)", leaf.Length)
}

var bareName = regexp.MustCompile(`^[\pL\pN_.-]+$`)

// String returns columns as ParseMembers takes them.
func (m Members) String() string {
	var list []string
	for _, member := range m {
		name := member.Name
		if !bareName.MatchString(name) {
			name = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
		list = append(list, name+":"+member.declaration())
	}
	return strings.Join(list, ",")
}

func (m *Member) declaration() string {
	if m.Required {
		return m.fullType() + " not null"
	}
	return m.fullType()
}

func (m *Member) fullType() string {
	switch m.Type {
	case listType:
		return "list<" + m.Members[0].declaration() + ">"
	case mapType:
		return "map<" + m.Members[0].fullType() + "," + m.Members[1].declaration() + ">"
	case structType:
		return "struct<" + m.Members.String() + ">"
	}
	return m.Type
}

// Names returns those of the members.
func (m Members) Names() (names []string) {
	for _, member := range m {
		names = append(names, member.Name)
	}
	return names
}

// ParseMembers reads columns such as id:long,tags:list<string>.
func ParseMembers(text string) (_ Members, err error) {
	defer catch(&err)
	d := declarations{rest: text}
	members := d.members(0)
	if d.take(""); d.rest != "" {
		d.expected("a comma")
	}
	return members, nil
}

type declarations struct{ rest string }

var (
	declaredName = regexp.MustCompile(`^("(?:[^"]|"")*"|[^":,<>()]*[^":,<>()\s])`)
	declaredType = regexp.MustCompile(`^(\w+)\s*(\([^()]*\))?`)
	declaredRule = regexp.MustCompile(`^(?i:not\s+null)\b`)
)

func (d *declarations) take(token string) (found bool) {
	d.rest, found = strings.CutPrefix(strings.TrimSpace(d.rest), token)
	return found
}

func (d *declarations) need(token string) {
	if !d.take(token) {
		d.expected(strconv.Quote(token))
	}
}

// match returns nil if the text doesn't go on like that.
func (d *declarations) match(form *regexp.Regexp) []string {
	d.take("")
	match := form.FindStringSubmatch(d.rest)
	if match != nil {
		d.rest = d.rest[len(match[0]):]
	}
	return match
}

func (d *declarations) expected(what string) {
	where := "at the end"
	if d.rest != "" {
		where = fmt.Sprintf("before %.20q", d.rest)
	}
	fail(fmt.Errorf("%s is missing %s; give NAME:TYPE for each column, as in id:long,tags:list<string>", what, where))
}

func (d *declarations) members(depth int) (members Members) {
	taken := map[string]bool{}
	for more := true; more; more = d.take(",") {
		match := d.match(declaredName)
		if match == nil {
			d.expected("a name")
		}
		name := match[0]
		if name[0] == '"' {
			name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		}
		if taken[name] {
			fail(fmt.Errorf("two columns are named %q", name))
		}
		d.need(":")
		members, taken[name] = append(members, d.member(name, depth)), true
	}
	return members
}

func (d *declarations) member(name string, depth int) *Member {
	match := d.match(declaredType)
	if match == nil {
		d.expected("a type")
	}
	if depth > mostDeclaredNesting {
		fail(fmt.Errorf("its types nest more than %d deep", mostDeclaredNesting))
	}
	m := &Member{Name: name, Type: strings.ToLower(match[1] + strings.Join(strings.Fields(match[2]), ""))}
	if known := typeAliases[m.Type]; known != "" {
		m.Type = known
	}
	if m.Type == listType || m.Type == mapType || m.Type == structType {
		d.need("<")
		m.Members = d.parts(m.Type, depth+1)
		d.need(">")
	} else {
		leaf, err := leafOf(m.Type)
		check(err)
		m.Type = scalarTypeOf(&leaf)
	}
	m.Required = d.match(declaredRule) != nil
	return m
}

func (d *declarations) parts(nested string, depth int) Members {
	switch nested {
	case listType:
		return Members{d.member("element", depth)}
	case mapType:
		key := d.member("key", depth)
		key.Required = true
		d.need(",")
		return Members{key, d.member("value", depth)}
	}
	return d.members(depth)
}

package fields

import "testing"

func BenchmarkPicker(b *testing.B) {
	for name, c := range map[string]struct {
		spec   Spec
		record string
	}{
		"JSON": {
			Spec{Syntax: JSON, Refs: []Ref{{Path: ".user.country"}, {Path: ".bytes"}}},
			`{"id":104729,"kind":"view","user":{"id":"u31337","country":"C42","agent":"Mozilla/5.0 0cc175b9c0f1b6a831c399e269772661"},` +
				`"url":"https://shop.example.com/catalog/92eb5ffee6ae2fec3ad71c777531578f","tags":["t1","t22"],"ts":1700012345,"bytes":45000}`,
		},
		"CSV": {Spec{Syntax: CSV, Refs: []Ref{{Number: 3}, {Number: 6}}}, "104729,2026-03-04,customer-31337,Oslo,0cc175b9c0f1b6a831c3,1234.50"},
	} {
		b.Run(name, func(b *testing.B) {
			p, _ := NewPicker(c.spec, NewHeader([]byte("a,b,c,d,e,f"), "", nil))
			record := []byte(c.record)
			b.SetBytes(int64(len(record)))
			for b.Loop() {
				if err := p.Load(record); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

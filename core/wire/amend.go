package wire

import "slices"

// copyLimit is the size from which copying costs more than writing in pieces.
const copyLimit = 64 << 10

// Amend returns what edit makes of the object, in pieces. The edit must read and change
// only these keys: of a large object it is given just their members, which then
// stand last, and the bulk is not copied.
func (v Value) Amend(edit func(Value) Value, keys ...string) Frame {
	if len(v) < copyLimit || !v.IsObject() {
		return Frame{edit(v)}
	}
	var pieces Frame
	named, others := Value("{"), []byte("{") // Each member is followed by a comma.
	for m, ok := v.next(0); ok; m, ok = v.next(m.end) {
		switch member := v[m.start:m.end]; {
		case slices.ContainsFunc(keys, v[m.start:m.keyEnd].Is):
			named = append(append(named, member...), ',')
		case len(member) < copyLimit:
			others = append(append(others, member...), ',')
		default:
			pieces, others = append(pieces, others, member), []byte(",")
		}
	}
	named = closeObject(named)
	switch edited := edit(named); {
	case edited.Same(named):
		return Frame{v}
	case edited.isEmpty():
		return append(pieces, closeObject(others))
	default:
		return append(pieces, others, edited[1:])
	}
}

// closeObject puts a brace in place of the last comma, if there is one.
func closeObject(members []byte) Value {
	if last := len(members) - 1; members[last] == ',' {
		members = members[:last]
	}
	return append(members, '}')
}

package fmt

import "runtime"

// An item is a value in memory.
type item struct {
	t       *runtime.Type
	address rawPointer
}

// How an item was reached.
const (
	inner  = 1 << iota // from another value
	hidden             // through a field that is not exported, so that no methods are called
)

func itemOf(value interface{}) item {
	t, address := runtime.Unpack(value)
	return item{t, address}
}

func (v item) part(t *runtime.Type, offset int) item {
	return item{t, runtime.offset(v.address, offset)}
}
func (v item) pointer() rawPointer { return *(*rawPointer)(v.address) }

func (p *printer) isVerb(verbs string) bool {
	for index := 0; index < len(verbs); index++ {
		if rune(verbs[index]) == p.spec.Verb {
			return true
		}
	}
	return false
}

func (p *printer) padded(text string) {
	mark := runtime.mark()
	runtime.put(text)
	runtime.pad(&p.spec, mark)
}

// either puts the first text under %#v, and otherwise the second.
func (p *printer) either(syntax, plain string) {
	if p.isSyntax {
		plain = syntax
	}
	runtime.put(plain)
}

func (p *printer) argument(value interface{}) {
	switch v := itemOf(value); {
	case value == nil && p.isVerb("vT"):
		p.padded("<nil>")
	case value == nil:
		p.badVerb(v)
	case p.spec.Verb == 'T':
		runtime.formatString(&p.spec, v.t.Name)
	case p.spec.Verb == 'p':
		p.address(v)
	default:
		p.value(v, 0)
	}
}

func (p *printer) withType(value interface{}) {
	if value != nil {
		runtime.put(runtime.typeOf(value).Name + "=")
	}
	p.argument(value)
}

func (p *printer) badVerb(v item) {
	runtime.put("%!" + string(p.spec.Verb) + "(")
	plain := *p
	plain.spec.Verb, plain.isReporting = 'v', true
	if v.t == nil {
		runtime.put("<nil>")
	} else {
		plain.withType(runtime.Pack(v.t, v.address))
	}
	runtime.put(")")
}

// byMethod is false if the value has no method for the verb.
func (p *printer) byMethod(v item) (isDone bool) {
	value, name := runtime.Pack(v.t, v.address), ""
	if p.spec.Verb == 'w' {
		err, ok := value.(error)
		if !ok || !p.mayWrap {
			p.wrapped, p.mayWrap = nil, false
			p.badVerb(v)
			return true
		}
		p.wrapped, p.mayWrap, p.spec.Verb = err, false, 'v'
	}
	defer func() {
		if reason := recover(); reason != nil {
			isDone = true
			if v.t.Kind == runtime.Pointer && v.pointer() == nil {
				runtime.put("<nil>")
				return
			}
			runtime.put("%!" + string(p.spec.Verb) + "(PANIC=" + name + " method: ")
			newPrinter().argument(reason)
			runtime.put(")")
		}
	}()
	if formatter, ok := value.(Formatter); ok {
		name = "Format"
		formatter.Format(state{p}, p.spec.Verb)
	} else if stringer, ok := value.(GoStringer); ok && p.isSyntax {
		name = "GoString"
		runtime.formatString(&p.spec, stringer.GoString())
	} else if p.isSyntax || !p.isVerb("vsxXq") {
		return false
	} else if err, ok := value.(error); ok {
		name = "Error"
		runtime.formatString(&p.spec, err.Error())
	} else if stringer, ok := value.(Stringer); ok {
		name = "String"
		runtime.formatString(&p.spec, stringer.String())
	}
	return len(name) > 0
}

func (p *printer) value(v item, way int) {
	t := v.t
	if way&hidden == 0 && !p.isReporting && (t.methodCount > 0 || p.spec.Verb == 'w') && p.byMethod(v) {
		return
	}
	switch t.Kind {
	case runtime.Struct:
		p.fields(v, way)
	case runtime.Array:
		p.elements(v, v.address, t.Length, way)
	case runtime.Slice:
		p.elements(v, v.pointer(), len(*(*[]byte)(v.address)), way)
	case runtime.Map:
		p.entries(v, way)
	case runtime.Interface:
		if held := *(*interface{})(v.address); held != nil {
			p.value(itemOf(held), way|inner)
		} else {
			p.either(t.Name+"(nil)", "<nil>")
		}
	case runtime.Pointer, runtime.Func:
		if way == 0 && t.Kind == runtime.Pointer && v.pointer() != nil && isComposite(t.Element) {
			runtime.put("&")
			p.value(item{t.Element, v.pointer()}, inner)
		} else {
			p.address(v)
		}
	default:
		p.scalar(v)
	}
}

func isComposite(t *runtime.Type) bool {
	return t.Kind == runtime.Map || runtime.Slice <= t.Kind && t.Kind <= runtime.Struct
}

func (p *printer) scalar(v item) {
	switch t, spec := v.t, &p.spec; {
	case t.Kind == runtime.Bool && p.isVerb("vt"):
		mark := runtime.mark()
		runtime.printBool(*(*bool)(v.address))
		runtime.pad(spec, mark)
	case t.Kind == runtime.String && p.isSyntax:
		spec.Verb = 'q'
		runtime.formatString(spec, *(*string)(v.address))
		spec.Verb = 'v'
	case t.Kind == runtime.String && p.isVerb("vsqxX"):
		runtime.formatString(spec, *(*string)(v.address))
	case runtime.Uint <= t.Kind && t.Kind <= runtime.Uintptr && p.isSyntax:
		p.hexadecimal(runtime.Integer(t, v.address), true)
	case runtime.Int <= t.Kind && t.Kind <= runtime.Uintptr && p.isVerb("vdxXbcoOqU"):
		runtime.formatInteger(spec, runtime.Integer(t, v.address), t.Kind < runtime.Uint)
	case t.Kind < runtime.Float32 || t.Kind > runtime.Complex128 || !p.isVerb("vfgebxFGEX"):
		p.badVerb(v)
	case t.Kind < runtime.Complex64:
		runtime.formatFloat(spec, runtime.Float(t.Size, v.address), 8*t.Size)
	default:
		size, hadPlus := t.Size/2, spec.Plus
		runtime.put("(")
		runtime.formatFloat(spec, runtime.Float(size, v.address), 8*size)
		spec.Plus = true
		runtime.formatFloat(spec, runtime.Float(size, runtime.offset(v.address, size)), 8*size)
		spec.Plus = hadPlus
		runtime.put("i)")
	}
}

func (p *printer) hexadecimal(number uint64, hasPrefix bool) {
	spec := p.spec
	spec.Verb, spec.Sharp = 'x', hasPrefix
	runtime.formatInteger(&spec, number, false)
}

func (p *printer) address(v item) {
	if v.t.Kind < runtime.Pointer || v.t.Kind > runtime.Slice || !p.isVerb("vpbodxX") {
		p.badVerb(v)
		return
	}
	switch number := uint64(runtime.addressOf(v.pointer())); {
	case p.isSyntax && number == 0:
		runtime.put("(" + v.t.Name + ")(nil)")
	case p.isSyntax:
		runtime.put("(" + v.t.Name + ")(")
		p.hexadecimal(number, true)
		runtime.put(")")
	case p.spec.Verb == 'v' && number == 0:
		p.padded("<nil>")
	case p.isVerb("vp"):
		p.hexadecimal(number, !p.spec.Sharp)
	default:
		runtime.formatInteger(&p.spec, number, false)
	}
}

func (p *printer) fields(v item, way int) {
	p.either(v.t.Name, "")
	runtime.put("{")
	for index := range v.t.Fields {
		field, way := &v.t.Fields[index], way|inner
		if index > 0 {
			p.either(", ", " ")
		}
		if p.isSyntax || p.hasNames {
			runtime.put(field.Name + ":")
		}
		if !field.IsExported {
			way |= hidden
		}
		p.value(v.part(field.Type, field.Offset), way)
	}
	runtime.put("}")
}

// open starts a slice, array or map. It is false if there is nothing more to put.
func (p *printer) open(v item, name, plain string) bool {
	p.either(name, "")
	if p.isSyntax && v.t.Kind != runtime.Array && v.pointer() == nil {
		runtime.put("(nil)")
		return false
	}
	p.either("{", plain)
	return true
}

func (p *printer) elements(v item, first rawPointer, count, way int) {
	t, name := v.t.Element, v.t.Name
	if t.Kind == runtime.Uint8 && p.isVerb("sqxX") {
		runtime.formatString(&p.spec, runtime.stringAt(first, count))
		return
	}
	if way == 0 && name == "[]uint8" {
		name = "[]byte"
	}
	if p.open(v, name, "[") {
		for index := 0; index < count; index++ {
			if index > 0 {
				p.either(", ", " ")
			}
			p.value(item{t, runtime.offset(first, index*t.Size)}, way|inner)
		}
		p.either("}", "]")
	}
}

func (p *printer) entries(v item, way int) {
	if p.open(v, v.t.Name, "map[") {
		for index, address := range sorted(v.t.Key, runtime.Keys(v.t, v.pointer())) {
			if index > 0 {
				p.either(", ", " ")
			}
			key := item{v.t.Key, address}
			p.value(key, way|inner)
			runtime.put(":")
			p.value(key.part(v.t.Element, v.t.ValueOffset-runtime.keyOffset), way|inner)
		}
		p.either("}", "]")
	}
}

// sorted is a merge sort of the addresses of a map's keys.
func sorted(t *runtime.Type, keys []rawPointer) []rawPointer {
	if len(keys) < 2 {
		return keys
	}
	left, right := sorted(t, keys[:len(keys)/2]), sorted(t, keys[len(keys)/2:])
	merged := make([]rawPointer, len(keys))
	for index := range merged {
		if len(left) == 0 || len(right) > 0 && isBefore(item{t, right[0]}, item{t, left[0]}) {
			left, right = right, left
		}
		merged[index], left = left[0], left[1:]
	}
	return merged
}

func isBefore(a, b item) bool {
	t := a.t
	switch {
	case t == nil || b.t == nil || t != b.t:
		return runtime.addressOf(rawPointer(t)) < runtime.addressOf(rawPointer(b.t))
	case t.Kind == runtime.String:
		return *(*string)(a.address) < *(*string)(b.address)
	case t.Kind == runtime.Interface:
		return isBefore(itemOf(*(*interface{})(a.address)), itemOf(*(*interface{})(b.address)))
	case t.Kind == runtime.Pointer:
		return runtime.addressOf(a.pointer()) < runtime.addressOf(b.pointer())
	case t.Kind < runtime.Uint:
		return int64(runtime.Integer(t, a.address)) < int64(runtime.Integer(t, b.address))
	case t.Kind <= runtime.Uintptr:
		return runtime.Integer(t, a.address) < runtime.Integer(t, b.address)
	case t.Kind <= runtime.Complex128:
		size := 4 << ((t.Kind - runtime.Float32) & 1)
		for offset := 0; offset < t.Size; offset += size {
			x := runtime.Float(size, runtime.offset(a.address, offset))
			if y := runtime.Float(size, runtime.offset(b.address, offset)); x != y {
				return x < y || x != x && y == y
			}
		}
	}
	for index := 0; index < t.Length+len(t.Fields); index++ {
		part, offset := t.Element, 0
		if t.Kind == runtime.Struct {
			part, offset = t.Fields[index].Type, t.Fields[index].Offset
		} else {
			offset = index * part.Size
		}
		if x, y := a.part(part, offset), b.part(part, offset); isBefore(x, y) {
			return true
		} else if isBefore(y, x) {
			break
		}
	}
	return false
}

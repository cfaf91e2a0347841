package runtime

import (
	"internal/abi"
	"unsafe"
)

//lindworm:inline
func typeOfTable(table *abi.ITab) *abi.Type {
	if table == nil {
		return nil
	}
	return table.Type
}

func wordsOf(value *any) *abi.EmptyInterface { return (*abi.EmptyInterface)(unsafe.Pointer(value)) }

// An answer says whether a type implements an interface. If not, its table is nil.
type answer struct {
	wanted *abi.InterfaceType
	have   *abi.Type
	table  *abi.ITab
}

// This is a hash table with open addressing, at most half full.
var (
	firstAnswers [64]answer
	answers      = firstAnswers[:]
	answerCount  int
)

func answerFor(wanted *abi.InterfaceType, have *abi.Type) *answer {
	for index := int(wanted.Hash ^ have.Hash>>7); ; index++ {
		slot := &answers[index&(len(answers)-1)]
		if slot.have == have && slot.wanted == wanted || slot.have == nil {
			return slot
		}
	}
}

// findTable gives nil if there is no type, or if it lacks a method. The compiler may have made another
// table for the same pair, so only their types tell tables apart.
func findTable(wanted *abi.InterfaceType, have *abi.Type) *abi.ITab {
	if have == nil {
		return nil
	}
	if known := answerFor(wanted, have); known.have != nil {
		return known.table
	}
	return addAnswer(wanted, have)
}

//lindworm:cold
func addAnswer(wanted *abi.InterfaceType, have *abi.Type) *abi.ITab {
	if answerCount++; 2*answerCount > len(answers) {
		old := answers
		answers = make([]answer, 2*len(old))
		for _, known := range old {
			if known.have != nil {
				*answerFor(known.wanted, known.have) = known
			}
		}
	}
	// Both types stay alive through the answer.
	table := (*abi.ITab)(allocate(unsafe.Sizeof(abi.ITab{})+8*uintptr(len(wanted.Methods)), nil))
	table.Inter, table.Type, table.Hash = wanted, have, have.Hash
	if fillTable(wanted, have, unsafe.Slice(&table.Fun[0], len(wanted.Methods))) != "" {
		table = nil
	}
	*answerFor(wanted, have) = answer{wanted, have, table}
	return table
}

// fillTable finds the code for each method of an interface, or else the name of one that is missing.
func fillTable(wanted *abi.InterfaceType, have *abi.Type, code []uintptr) (missing string) {
	var methods []abi.Method
	if uncommon := have.Uncommon(); uncommon != nil {
		methods = uncommon.Methods()
	}
	for index, asked := range wanted.Methods {
		// Both lists are sorted in the same way.
		for len(methods) > 0 && !isAnswer(have, methods[0], asked) {
			methods = methods[1:]
		}
		if len(methods) == 0 {
			return nameAt(asked.Name).Name()
		}
		code[index] = uintptr(resolveCode(nil, int32(methods[0].Ifn)))
	}
	return ""
}

func isAnswer(have *abi.Type, method abi.Method, asked abi.Imethod) bool {
	own, wanted := nameAt(method.Name), nameAt(asked.Name)
	return typeAt(method.Mtyp) == typeAt(asked.Typ) && own.Name() == wanted.Name() &&
		(own.IsExported() || ownerOf(own, packagePath(have)) == ownerOf(wanted, ""))
}

// ownerOf gives the package of a hidden name. One that is not implied follows the text.
func ownerOf(name abi.Name, implied string) string {
	const hasPath = 1 << 2
	if *name.Bytes&hasPath == 0 {
		return implied
	}
	text := name.Name()
	return nameAt(*(*abi.NameOff)(unsafe.Add(dataOf(text), len(text)))).Name()
}

//go:linkname storeAsInterface reflect.ifaceE2I
//go:linkname storeAsInterface internal/reflectlite.ifaceE2I
func storeAsInterface(wanted *abi.InterfaceType, value any, to *abi.NonEmptyInterface) {
	words := wordsOf(&value)
	table := findTable(wanted, words.Type)
	if table == nil {
		panicAssertion(words.Type, nil, &wanted.Type)
	}
	*to = abi.NonEmptyInterface{ITab: table, Data: words.Data}
}

// A TypeAssertionError explains an assertion that failed.
type TypeAssertionError struct {
	static, have, wanted *abi.Type
}

func (*TypeAssertionError) RuntimeError() {}

func (e *TypeAssertionError) Error() string {
	start, wanted := "interface conversion: interface", typeName(e.wanted)
	if e.static != nil && e.wanted.Kind() != abi.Interface {
		start = "interface conversion: " + typeName(e.static)
	}
	if e.have == nil {
		return start + " is nil, not " + wanted
	}
	have := typeName(e.have)
	if asked := e.wanted.InterfaceType(); asked != nil {
		missing := fillTable(asked, e.have, make([]uintptr, len(asked.Methods)))
		return "interface conversion: " + have + " is not " + wanted + ": missing method " + missing
	}
	text := start + " is " + have + ", not " + wanted
	switch {
	case have != wanted:
		return text
	case packagePath(e.have) != packagePath(e.wanted):
		return text + " (types from different packages)"
	}
	return text + " (types from different scopes)"
}

//lindworm:noreturn
func panicAssertion(have, static, wanted *abi.Type) { panic(&TypeAssertionError{static, have, wanted}) }

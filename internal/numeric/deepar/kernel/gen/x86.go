package main

import (
	"go/types"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 spells AVX2 for vectors of 8 lanes in the first 16 registers, and else AVX-512.
// Its operands are in Go's order: the destination comes last.
type x86 struct {
	avo       *build.Context
	registers []reg.GPVirtual
}

func newX86() *x86 { return &x86{avo: build.NewContext()} }

func (m *x86) begin(name, signature string) {
	m.avo.Function(name)
	m.avo.Attributes(attr.NOSPLIT)
	m.avo.SignatureExpr("func" + signature)
	m.registers = []reg.GPVirtual{nil}
}

func (m *x86) end() {
	m.avo.VZEROUPPER()
	m.avo.RET()
}

func (m *x86) finish(table []uint32) (string, error) {
	m.avo.StaticGlobal("table")
	m.avo.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, bits := range table {
		m.avo.AppendDatum(operand.U32(bits))
	}
	file, err := m.avo.Result()
	if err != nil {
		return "", err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return "", err
	}
	source, err := printer.NewGoAsm(printer.Config{}).Print(file)
	_, afterBanner, _ := strings.Cut(string(source), "\n\n")
	return afterBanner, err
}

func (m *x86) newRegister() register {
	m.registers = append(m.registers, m.avo.GP64())
	return register(len(m.registers) - 1)
}

func (m *x86) memory(a address) operand.Mem {
	mem := operand.Mem{Base: m.registers[a.base], Disp: a.offset}
	if a.index != 0 {
		mem.Index, mem.Scale = m.registers[a.index], uint8(a.scale)
	}
	return mem
}

func physical(v vector) reg.Register {
	size := map[int]reg.Spec{4: reg.S128, 8: reg.S256, 16: reg.S512}[v.lanes]
	return reg.Vector.Lookup(reg.Index(v.number), size)
}

func (m *x86) clearRegister(r register) { m.avo.MOVQ(operand.U32(0), m.registers[r]) }

func (m *x86) loadArgument(dst register, name string) {
	argument, err := m.avo.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	if kind := argument.Type.Kind(); kind == types.Uint32 || kind == types.Float32 {
		m.avo.MOVL(argument.Addr, m.registers[dst].As32())
	} else {
		m.avo.MOVQ(argument.Addr, m.registers[dst])
	}
}

func (m *x86) loadTableAddress(dst register) {
	m.avo.LEAQ(operand.NewDataAddr(operand.NewStaticSymbol("table"), 0), m.registers[dst])
}

func (m *x86) loadAddress(dst register, a address) { m.avo.LEAQ(m.memory(a), m.registers[dst]) }
func (m *x86) shiftRegister(r register, left int)  { m.avo.SHLQ(operand.U8(left), m.registers[r]) }

func (m *x86) label(name string) { m.avo.Label(name) }
func (m *x86) jump(label string) { m.avo.JMP(operand.LabelRef(label)) }

func (m *x86) jumpIfLess(r register, n int, label string) {
	m.avo.CMPQ(m.registers[r], operand.U8(n))
	m.avo.JL(operand.LabelRef(label))
}

func (m *x86) countDown(r register, label string) {
	m.avo.DECQ(m.registers[r])
	m.avo.JNZ(operand.LabelRef(label))
}

func (m *x86) prefetch(a address)               { m.avo.PREFETCHT1(m.memory(a)) }
func (m *x86) load(dst vector, a address)       { m.avo.VMOVUPS(m.memory(a), physical(dst)) }
func (m *x86) store(src vector, a address)      { m.avo.VMOVUPS(physical(src), m.memory(a)) }
func (m *x86) broadcast(dst vector, a address)  { m.avo.VBROADCASTSS(m.memory(a), physical(dst)) }
func (m *x86) loadFactor(dst vector, a address) { m.broadcast(dst, a) }
func (m *x86) accumulate(sum, x, factor vector) { m.fused(sum, x, factor, sum, false) }

func (m *x86) splat(dst vector, r register) {
	low := physical(vector{dst.number, 4})
	m.avo.VMOVD(m.registers[r].As32(), low)
	m.avo.VBROADCASTSS(low, physical(dst))
}

func (m *x86) instruction(op operation) func(...operand.Op) {
	return map[operation]func(...operand.Op){
		add: m.avo.VADDPS, subtract: m.avo.VSUBPS, multiply: m.avo.VMULPS, divide: m.avo.VDIVPS,
		minimum: m.avo.VMINPS, maximum: m.avo.VMAXPS,
		intAdd: m.avo.VPADDD, intSubtract: m.avo.VPSUBD, intMultiply: m.avo.VPMULLD,
		and: m.avo.VANDPS, xor: m.avo.VXORPS,
		shiftLeft: m.avo.VPSLLD, shiftRight: m.avo.VPSRLD, shiftRightSigned: m.avo.VPSRAD,
	}[op]
}

func (m *x86) binary(op operation, dst, a, b vector) {
	m.instruction(op)(physical(b), physical(a), physical(dst))
}

func (m *x86) shift(op operation, dst, a vector, count int) {
	m.instruction(op)(operand.U8(count), physical(a), physical(dst))
}

func (m *x86) overwritesFactor() bool { return true }

func (m *x86) fused(dst, a, b, c vector, negated bool) {
	intoSum, intoFactor := m.avo.VFMADD231PS, m.avo.VFMADD213PS
	if negated {
		intoSum, intoFactor = m.avo.VFNMADD231PS, m.avo.VFNMADD213PS
	}
	if dst == a {
		intoFactor(physical(c), physical(b), physical(dst))
		return
	}
	if dst != c {
		m.avo.VMOVAPS(physical(c), physical(dst))
	}
	intoSum(physical(b), physical(a), physical(dst))
}

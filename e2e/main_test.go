package e2e

import (
	"flag"
	"log"
	"os"
	"runtime"
	"strconv"
	"testing"

	"github.com/wattflow/wattflow/internal/testenv"
)

// scratch holds what the tests share.
var scratch string

func TestMain(m *testing.M) {
	// The tests mostly wait for timers, so one to a core would leave the cores idle.
	err := flag.Set("test.parallel", strconv.Itoa(6+runtime.GOMAXPROCS(0)))
	if err == nil {
		scratch, err = os.MkdirTemp("", "wattflow-e2e-")
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

var program, needPython = testenv.Built, testenv.Python

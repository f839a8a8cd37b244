// Package e2e tests the starter and the worker as users meet them: real
// processes, with a real Temporal server. The tests build both once, or take
// them from the folder that WATTFLOW_TEST_BIN names.
package e2e

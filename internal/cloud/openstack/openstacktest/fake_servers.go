package openstacktest

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const quotaVCPUs, hostVCPUs = 20, 16

type fakeServer struct {
	Name, FlavorRef string
	Tags            []string
	Metadata        map[string]string

	id, status, task, fault  string
	flavor, previous         fakeFlavor
	stopped, locked, deleted bool
	decided                  bool // of the pending resize
	actions                  []object
	// next happens after some more reads, or at the first one past due.
	next  func()
	reads int
	due   time.Time
}

// begin starts an action, which ends after as many reads as devcloud's would take seconds;
// or after ten seconds, since a client that backs off would need minutes for those reads.
func (s *fakeServer) begin(action, status, task string, end func()) {
	s.actions = append(s.actions, object{"action": action, "request_id": fmt.Sprint("req-", len(s.actions))})
	delay, _ := strconv.Atoi(s.Metadata["devcloud_delay"])
	s.status, s.task, s.next, s.reads = status, task, end, max(1, delay)
	s.due = time.Now().Add(10 * time.Second)
}

func (s *fakeServer) rest() {
	if s.status = "ACTIVE"; s.stopped {
		s.status = "SHUTOFF"
	}
}

func (s *fakeServer) view() object {
	power, f := 1, s.flavor
	if s.stopped {
		power = 4
	}
	return object{
		"id": s.id, "name": s.Name, "status": s.status, "tags": s.Tags, "metadata": s.Metadata, "locked": s.locked,
		"OS-EXT-STS:task_state": s.task, "OS-EXT-STS:power_state": power, "fault": object{"message": s.fault},
		"flavor": object{
			"original_name": f.Name, "vcpus": f.VCPUs, "ram": f.RAM, "disk": f.Disk, "ephemeral": f.Ephemeral, "swap": f.Swap, "extra_specs": f.Properties,
		},
	}
}

func (f *fake) overQuota(more int) bool {
	for _, s := range f.servers {
		if !s.deleted {
			more += s.flavor.VCPUs
		}
	}
	return more > quotaVCPUs
}

func (f *fake) onServer(handler func(request, *fakeServer) (int, any)) func(request) (int, any) {
	return func(r request) (int, any) {
		if s := f.servers[r.PathValue("id")]; s != nil && !s.deleted {
			return handler(r, s)
		}
		return refusal(http.StatusNotFound, "Instance could not be found.")
	}
}

func (f *fake) listServers(r request) (int, any) {
	listed := []object{}
	for _, id := range slices.Sorted(maps.Keys(f.servers)) {
		s, tag := f.servers[id], r.FormValue("tags")
		if named, _ := regexp.MatchString(r.FormValue("name"), s.Name); named && !s.deleted && (tag == "" || slices.Contains(s.Tags, tag)) {
			listed = append(listed, s.view())
		}
	}
	return http.StatusOK, object{"servers": listed}
}

func (f *fake) createServer(r request) (int, any) {
	var body struct{ Server *fakeServer }
	r.decode(&body)
	s := body.Server
	flavor := f.flavors[s.FlavorRef]
	switch {
	case flavor == nil || !flavor.visible():
		return refusal(http.StatusBadRequest, "Flavor could not be found.")
	case f.overQuota(flavor.VCPUs):
		return refusal(http.StatusForbidden, "Quota exceeded for cores")
	}
	s.id, s.flavor = fmt.Sprintf("11111111-0000-4000-8000-%012d", len(f.servers)), *flavor
	f.servers[s.id] = s
	s.begin("create", "BUILD", "spawning", func() {
		if s.rest(); s.flavor.VCPUs > hostVCPUs {
			// Nova records the fault just after the status.
			s.status, s.reads, s.next = "ERROR", 1, func() { s.fault = "No valid host was found. " }
		}
	})
	return http.StatusAccepted, object{"server": object{"id": s.id}}
}

func (f *fake) readServer(_ request, s *fakeServer) (int, any) {
	view := s.view()
	if s.reads--; s.reads == 0 || s.reads > 0 && time.Now().After(s.due) {
		s.task, s.reads = "", 0
		s.next()
	}
	return http.StatusOK, object{"server": view}
}

func (f *fake) deleteServer(r request, s *fakeServer) (int, any) {
	if s.locked && !r.admin {
		return refusal(http.StatusConflict, "Instance is locked")
	}
	s.begin("delete", s.status, "deleting", func() {
		s.status, s.reads, s.next = "DELETED", 2, func() { s.deleted = true }
	})
	return http.StatusNoContent, nil
}

func (f *fake) readActions(r request) (int, any) {
	s := f.servers[r.PathValue("id")]
	if s == nil {
		return refusal(http.StatusNotFound, "Instance could not be found.")
	}
	if i := slices.IndexFunc(s.actions, func(a object) bool { return a["request_id"] == r.PathValue("request") }); i >= 0 {
		return http.StatusOK, object{"instanceAction": s.actions[i]}
	}
	newestFirst := slices.Clone(s.actions)
	slices.Reverse(newestFirst)
	return http.StatusOK, object{"instanceActions": newestFirst}
}

func (f *fake) act(r request, s *fakeServer) (int, any) {
	var body map[string]struct{ FlavorRef string }
	r.decode(&body)
	switch action := slices.Collect(maps.Keys(body))[0]; {
	case action == "resize":
		return f.resize(s, f.flavors[body[action].FlavorRef])
	case action == "os-stop":
		s.begin("stop", s.status, "powering-off", func() { s.stopped, s.status = true, "SHUTOFF" })
	case action == "lock":
		s.locked = true
	case s.status != "VERIFY_RESIZE":
		return refusal(http.StatusConflict, "Cannot '"+action+"' instance while it is in this state")
	case s.decided:
		return refusal(http.StatusBadRequest, "Instance has not been resized.")
	case action == "confirmResize":
		f.confirm(s)
		return http.StatusNoContent, nil
	case f.overQuota(s.previous.VCPUs - s.flavor.VCPUs):
		return refusal(http.StatusInternalServerError, "Unexpected API Error.\n<class 'nova.exception.TooManyInstances'>")
	default:
		s.begin(action, "REVERT_RESIZE", "resize_reverting", func() { s.flavor = s.previous; s.rest() })
	}
	return http.StatusAccepted, nil
}

func (f *fake) confirm(s *fakeServer) {
	s.decided = true
	s.begin("confirmResize", "VERIFY_RESIZE", "", s.rest)
}

func (f *fake) resize(s *fakeServer, to *fakeFlavor) (int, any) {
	switch {
	case s.locked || s.task != "" || s.status != "ACTIVE" && s.status != "SHUTOFF":
		return refusal(http.StatusConflict, "Cannot 'resize' instance while it is in this state")
	case to == nil:
		return refusal(http.StatusBadRequest, "Invalid flavorRef provided.")
	case to.ID == s.flavor.ID:
		return refusal(http.StatusBadRequest, "When resizing, instances must change flavor!")
	case f.overQuota(to.VCPUs - s.flavor.VCPUs):
		return refusal(http.StatusForbidden, "Quota exceeded for cores")
	}
	s.previous, s.flavor, s.decided = s.flavor, *to, false
	s.begin("resize", "RESIZE", "resize_prep", func() {
		failIn := func(event string) {
			s.flavor, s.actions[len(s.actions)-1]["events"] = s.previous, []object{{"event": event, "result": "Error"}}
			s.rest()
		}
		switch s.status = "VERIFY_RESIZE"; {
		case to.VCPUs > hostVCPUs:
			failIn("cold_migrate")
		case to.Disk < s.previous.Disk:
			failIn("compute_resize_instance")
		case s.Metadata["devcloud_fail"] == "finish":
			failIn("compute_finish_resize")
			s.status, s.fault = "ERROR", "Resize error: devcloud_fail is set"
		}
	})
	return http.StatusAccepted, nil
}

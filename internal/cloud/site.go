package cloud

import "time"

// Site says where and how a job's servers start. It names credentials, and never holds any.
type Site struct {
	Cloud               string        `json:"cloud,omitempty" param:"cloud" doc:"entry of clouds.yaml on the worker; if empty, OS_CLOUD or the other OS_* variables"`
	Image               string        `json:"image" param:"image" doc:"name or ID of the image to boot; required on OpenStack"`
	Network             string        `json:"network" param:"network" default:"auto" doc:"name or ID of a network; none for no port, auto for Nova's choice"`
	DiskGB              int           `json:"disk_gb" param:"disk_gb" default:"10" min:"1" unit:"GB" doc:"root disk of new servers"`
	KeyName             string        `json:"key_name,omitempty" param:"key_name" doc:"key pair for new servers"`
	SecurityGroups      []string      `json:"security_groups,omitempty" param:"security_groups,single" doc:"security groups of new servers"`
	Zone                string        `json:"zone,omitempty" param:"availability_zone" doc:"availability zone of new servers"`
	MaxServers          int           `json:"max_servers" param:"max_servers" default:"4" min:"1" max:"64" doc:"most probes alive at once"`
	Timeout             time.Duration `json:"timeout_ns" param:"timeout" default:"30m" min:"1s" doc:"longest wait for a server to start, resize or go, and for its worker to answer"`
	AllowPropertyChange bool          `json:"allow_property_change,omitempty" param:"allow_property_change" doc:"let a resize or a probe take a flavor with other properties than the job's server has, if none has the same"`
	AllowDiskGrowth     bool          `json:"allow_disk_growth,omitempty" param:"allow_disk_growth" doc:"let a resize take a flavor with a larger disk, if none has the same; the server then cannot return to flavors with smaller disks"`
	Guest               Guest         `json:"guest,omitzero" param:"guest" doc:"the worker that cloud-init starts in each server, for real phases"`
}

// Allowed returns what the flavors of a job's servers may change.
func (s Site) Allowed() Allowed {
	return Allowed{PropertyChange: s.AllowPropertyChange, DiskGrowth: s.AllowDiskGrowth}
}

// Guest describes the worker inside a server.
type Guest struct {
	Program string `json:"program,omitempty" param:"program" default:"/usr/local/bin/worker" doc:"path of the worker in the image"`
	Address string `json:"address,omitempty" param:"address" doc:"Temporal's host:port as the guest sees it; if empty, the image's own setting"`
	Store   string `json:"store,omitempty" param:"store" doc:"the store as the guest sees it; if empty, the image's own setting"`
}

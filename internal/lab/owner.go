package lab

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/disk"
)

// ownerKeyFile holds a self-signed certificate and its key. The embedded server
// presents it and demands it, so whoever can read the file is the server's owner.
func (l *Lab) ownerKeyFile() string { return filepath.Join(l.serverFolder(), "owner.pem") }

// ensureOwnerKey keeps a usable key, so that workers outlast a restart of the server.
func (l *Lab) ensureOwnerKey() error {
	if _, err := l.ownerTLS(); err == nil {
		return nil
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:  pkix.Name{CommonName: "wattflow"},
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		// These dates mean that it never expires (RFC 5280, section 4.1.2.5).
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(certificateErr, keyErr); err != nil {
		return err
	}
	content := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	if err := disk.Replace(l.ownerKeyFile(), l.serverFolder(), bytes.NewReader(content)); err != nil {
		return err
	}
	return os.Chmod(l.ownerKeyFile(), 0o600)
}

func (l *Lab) ownerTLS() (*tls.Config, error) {
	path := l.ownerKeyFile()
	return tlsConfig(config.Settings{TLSCA: path, TLSCert: path, TLSKey: path})
}

// uiToken opens the Web UI for one life of the server. A token that outlived its server
// could be collected from an open tab by whoever listens on the port next.
func (l *Lab) uiToken(life string) (string, error) {
	key, err := os.ReadFile(l.ownerKeyFile())
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(life))
	return hex.EncodeToString(mac.Sum(nil)[:16]), err
}

// writeClientProfile writes the file with which Temporal's own CLI and SDKs connect.
func (l *Lab) writeClientProfile(address string) error {
	path, _ := json.Marshal(l.ownerKeyFile()) // a JSON string is a TOML string
	profile := fmt.Sprintf(`[profile.default]
address = %q
namespace = %q

[profile.default.tls]
server_ca_cert_path = %[3]s
client_cert_path = %[3]s
client_key_path = %[3]s
`, address, embeddedNamespace, path)
	return disk.Replace(filepath.Join(l.serverFolder(), "client.toml"), l.serverFolder(), bytes.NewReader([]byte(profile)))
}

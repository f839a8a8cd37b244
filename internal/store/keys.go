package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// findKeys takes a bucket's keys from the AWS variables or the AWS files, and never
// from a cloud's metadata service. It returns nil if the user has set up none.
// The library's own chain would go on without keys after any mistake.
func findKeys() (*credentials.Credentials, error) {
	keys := credentials.NewEnvAWS()
	value, err := keys.GetWithContext(nil)
	switch {
	case err != nil || value.AccessKeyID != "" && value.SecretAccessKey != "":
		return keys, err
	case value.AccessKeyID != "":
		return nil, errors.New("AWS_ACCESS_KEY_ID is set, and AWS_SECRET_ACCESS_KEY is not")
	case value.SecretAccessKey != "":
		return nil, errors.New("AWS_SECRET_ACCESS_KEY is set, and AWS_ACCESS_KEY_ID is not")
	}
	profile := os.Getenv("AWS_PROFILE")
	keys = credentials.NewFileAWSCredentials("", profile)
	value, err = keys.GetWithContext(nil)
	switch {
	case err == nil && value.AccessKeyID != "":
		return keys, nil
	case profile == "" && (err == nil || noSuchProfile(err)):
		return nil, nil
	case err == nil:
		err = errors.New("it has no keys")
	case strings.Contains(err.Error(), "delimiter not found"):
		err = errors.New("a line lacks its =") // the library quotes the line, which may hold a secret
	}
	return nil, fmt.Errorf("the profile %q of the AWS credentials or config file: %w", cmp.Or(profile, "default"), err)
}

// noSuchProfile tells a missing file or section from a missing helper program or sign-in.
func noSuchProfile(err error) bool {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Op == "open" && errors.Is(err, fs.ErrNotExist) && err.Error() == failed.Error()
	}
	_, noHome := os.UserHomeDir()
	return strings.HasPrefix(err.Error(), "section ") || noHome != nil && err.Error() == noHome.Error()
}

#!/usr/bin/env python3
"""Keep a table of weather runs for inputs.weather, from Open-Meteo's Single Runs API.

It appends each of the last days' 00:00 UTC runs that the table lacks, so run it daily. Read the
table with `weather: {path: runs.csv, stamp: end, delay: 8h}`: radiation is the mean of the hour
before its stamp, and a run is published some hours after its nominal time.
"""

import argparse
import csv
import json
import sys
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("latitude", type=float)
    parser.add_argument("longitude", type=float)
    parser.add_argument("table", type=Path)
    parser.add_argument("--days", type=int, default=180, help="how far back to go")
    parser.add_argument("--model", default="ecmwf_ifs")
    parser.add_argument(
        "--variables",
        default="shortwave_radiation,cloud_cover,temperature_2m,wind_speed_100m",
    )
    parser.add_argument(
        "--url", default="https://single-runs-api.open-meteo.com/v1/forecast"
    )
    args = parser.parse_args()
    variables = args.variables.split(",")
    header = ["issued", "timestamp", *variables]
    today = datetime.now(timezone.utc).date()

    with args.table.open("a+", newline="") as file:
        file.seek(0)
        rows, writer = list(csv.reader(file)), csv.writer(file)
        if not rows:
            writer.writerow(header)
        elif rows[0] != header:
            sys.exit(f"{args.table} has other columns than {','.join(header)}")
        known = {row[0] for row in rows if row}
        for age in reversed(range(args.days)):
            run = f"{today - timedelta(days=age)}T00:00"
            issued = run + ":00Z"
            if issued in known:
                continue
            query = {
                "latitude": args.latitude,
                "longitude": args.longitude,
                "run": run,
                "models": args.model,
                "hourly": args.variables,
                "timeformat": "unixtime",
            }
            try:
                with urlopen(f"{args.url}?{urlencode(query)}", timeout=60) as reply:
                    hourly = json.load(reply)["hourly"]
            except HTTPError as error:
                if error.code != 400:
                    raise
                print(f"no run {run}: {json.load(error)['reason']}", file=sys.stderr)
                continue
            for seconds, *values in zip(
                hourly["time"], *(hourly[name] for name in variables), strict=True
            ):
                stamp = datetime.fromtimestamp(seconds, timezone.utc)
                writer.writerow([issued, f"{stamp:%Y-%m-%dT%H:%M:%SZ}", *values])
            file.flush()
            time.sleep(0.1)  # the free service allows 600 calls a minute


if __name__ == "__main__":
    main()

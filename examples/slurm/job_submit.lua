-- Gives wattflow time to decide on a flexible job, which on an idle cluster would
-- start before any poll saw it. If wattflow is not running, the job starts
-- after this short wait.
--
-- Put this file beside slurm.conf, set JobSubmitPlugins=lua there, and restart slurmctld.

local WAIT_SECONDS = 600 -- twice the --every of `starter steer run`

-- Make this say what params.flexible says.
local function is_flexible(job)
  return job.qos == "green"
end

function slurm_job_submit(job, partitions, uid)
  local is_batch = job.script ~= nil and job.script ~= ""
  -- A user's own --begin stands. Slurm does not show a job's --deadline to this
  -- script, so a job that cannot spare the wait must be given --begin=now.
  if is_batch and is_flexible(job) and (job.begin_time or 0) == 0 then
    job.begin_time = os.time() + WAIT_SECONDS
    slurm.log_user("this flexible job waits at least %d s; if its --deadline cannot spare that, submit it with --begin=now", WAIT_SECONDS)
  end
  return slurm.SUCCESS
end

function slurm_job_modify(job, record, partitions, uid)
  return slurm.SUCCESS
end

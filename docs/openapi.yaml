openapi: 3.1.0
info:
  title: Haricot
  version: "1"
  description: What `haricotd --http` serves. Later versions may add routes, parameters and fields.
    An answer has every field of its schema, except for those with `x-optional`.
security: [{token: []}, {}]

paths:
  /:
    get:
      summary: The dashboard
      security: []
      responses:
        "200": {description: The page, content: {text/html: {}}}
        default: &error {$ref: "#/components/responses/Error"}
  /assets/{file}:
    parameters: [{name: file, in: path, required: true, schema: {type: string}}]
    get:
      summary: A script, style sheet or image of the dashboard
      security: []
      responses:
        "200": {description: The file, content: {text/javascript: {}, text/css: {}, image/svg+xml: {}}}
        default: *error
  /healthz:
    get:
      summary: Whether the server runs
      security: []
      responses:
        "200": {description: It does, content: {text/plain: {}}}
        default: *error
  /readyz:
    get:
      summary: Whether the server takes puts, for which a node needs a leader
      security: []
      responses:
        "200": {description: It does, content: {text/plain: {}}}
        "503": {description: The reason why not, content: {text/plain: {}, application/json: {}}}
        default: *error
  /metrics:
    get:
      summary: Metrics for Prometheus
      parameters: [{name: tubes, in: query, schema: {type: boolean, default: true}}]
      responses:
        "200": {description: The text format, content: {text/plain: {}}}
        default: *error

  /api/v1:
    get:
      summary: List the routes
      responses:
        "200":
          description: The routes
          content: {application/json: {schema: {$ref: "#/components/schemas/Routes"}}}
        default: *error
  /api/v1/server:
    get:
      summary: Read the server's figures
      responses:
        "200":
          description: The figures
          content: {application/json: {schema: {$ref: "#/components/schemas/Server"}}}
        default: *error
  /api/v1/server/pause:
    post:
      summary: Give workers no tube's jobs, for a time or until resumed
      parameters: &pause
        - name: seconds
          in: query
          description: Above 0. It is rounded up to whole seconds
          schema: &seconds
            type: [number, string]
            minimum: 0
            description: Seconds, or a time with a unit such as 500ms, 10s, 5m, 2h or 7d
      responses: &done
        "204": {description: Done}
        default: *error
  /api/v1/server/resume:
    post: {summary: End the pause of all tubes, responses: *done}
  /api/v1/server/trend:
    get:
      summary: Read the server's rates and backlog of the last hour or day
      parameters: &span
        - name: span
          in: query
          description: An hour has a sample every 5 seconds, and a day one every 5 minutes
          schema: {enum: [hour, day], default: hour}
      responses: &trend
        "200":
          description: The samples
          content: {application/json: {schema: {$ref: "#/components/schemas/Trend"}}}
        default: *error
  /api/v1/tubes:
    get:
      summary: List tubes
      parameters:
        - {name: contains, in: query, description: Part of the name, schema: {type: string}}
        - {name: attention, in: query, description: Only tubes that need it, schema: &switch {type: boolean}}
        - name: sort
          in: query
          schema:
            type: string
            default: name
            pattern: ^-?(name|ready|delayed|reserved|buried|failed|failures|watchers|workers|wait)$
        - &after {name: after, in: query, description: A page's `next`, schema: {type: string}}
        - &limit {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  tubes: {type: array, items: {$ref: "#/components/schemas/Tube"}}
                  next: &cursor {type: [string, "null"], description: Null on the last page}
        default: *error
  /api/v1/tubes/{tube}:
    parameters: &tube
      - {name: tube, in: path, required: true, description: A leading ~ is dropped, schema: {type: string}}
    get:
      summary: Read a tube
      responses:
        "200":
          description: The tube
          content: {application/json: {schema: {$ref: "#/components/schemas/Tube"}}}
        default: *error
  /api/v1/tubes/{tube}/settings:
    parameters:
      - name: tube
        in: path
        required: true
        description: A tube that need not exist, or a pattern such as tenant-*. A leading ~ is dropped
        schema: {type: string}
    get:
      summary: Read its own settings, those in effect, and where each comes from
      responses:
        "200":
          description: The settings
          content: {application/json: {schema: {$ref: "#/components/schemas/SettingsReport"}}}
        default: *error
    patch:
      summary: Change the settings that are named. Null inherits one, and "none" lifts what a pattern sets
      requestBody:
        required: true
        content: &settings {application/json: {schema: {$ref: "#/components/schemas/OwnSettings"}}}
      responses:
        "200": {description: All its own settings, content: *settings}
        default: *error
  /api/v1/tubes/{tube}/lanes:
    parameters: *tube
    get:
      summary: List a tube's largest lanes
      parameters: [*limit]
      responses:
        "200":
          description: The lanes
          content:
            application/json:
              schema:
                type: object
                properties:
                  count: {type: integer, format: int64, minimum: 0, description: Of all its named lanes}
                  lanes:
                    type: array
                    description: Most jobs first. Empty if the tube has no named lane
                    items: {$ref: "#/components/schemas/Lane"}
        default: *error
  /api/v1/patterns:
    get:
      summary: List the patterns that have settings
      parameters: [*after, *limit]
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  patterns:
                    type: array
                    items:
                      type: object
                      properties:
                        pattern: {type: string}
                        settings: {$ref: "#/components/schemas/OwnSettings"}
                  next: *cursor
        default: *error
  /api/v1/tubes/{tube}/pause:
    parameters: *tube
    post:
      summary: Give workers none of the tube's jobs, for a time or until it is resumed
      parameters: *pause
      responses: *done
  /api/v1/tubes/{tube}/resume:
    parameters: *tube
    post: {summary: End a pause, responses: *done}
  /api/v1/tubes/{tube}/trend:
    parameters: *tube
    get: {summary: Read a tube's rates and backlog, parameters: *span, responses: *trend}
  /api/v1/tubes/{tube}/kick:
    parameters: &tubes
      - {name: tube, in: path, required: true, description: "A tube's name, or * for all", schema: {type: string}}
    post:
      summary: Make buried or delayed jobs ready, but none that wait for a group
      parameters:
        - {name: state, in: query, required: true, schema: &waiting {enum: [buried, failed, delayed]}}
        - &most {name: limit, in: query, schema: &count {type: integer, format: int64, minimum: 0}}
        - &mark
          name: mark
          in: query
          description: The `mark` of an earlier answer. Only jobs that have stayed in their state since are taken
          schema: {type: string, minLength: 1, maxLength: 200}
        - &contains
          name: contains
          in: query
          description: Part of the body, also where JSON or PHP has escaped it
          schema: &term {type: string, minLength: 1, maxLength: 256}
        - &error_text {name: error, in: query, description: Part of the error text, schema: *term}
        - &where
          name: where
          in: query
          description: POINTER=VALUE, such as /customer/id=7, for a JSON body
          schema: {type: array, maxItems: 8, items: {type: string, pattern: "^/.*="}}
        - &label {name: label, in: query, description: The whole label, schema: *term}
        - &reason {name: reason, in: query, description: A key of group_by=error, schema: *term}
        - &cause
          name: cause
          in: query
          description: Of the last failure
          schema: {enum: [none, failed, released, timeout, disconnect, buried, expired, flushed, discarded]}
        - &outcome
          name: outcome
          in: query
          description: Only finished jobs have one
          schema: &outcomes {enum: [done, failed, deleted, flushed, retried, expired, discarded]}
        - &rerun {name: rerun, in: query, description: Whether a finished job has been put again, schema: *switch}
      responses: &counted
        "200":
          description: How many jobs it took
          content: {application/json: {schema: {type: object, properties: {count: *count}}}}
        default: *error
  /api/v1/tubes/{tube}/flush:
    parameters: *tubes
    post:
      summary: Delete jobs, but no reserved ones
      parameters:
        - &unheld {name: state, in: query, required: true, schema: {enum: [ready, delayed, buried, failed, all]}}
        - &older {name: older_than, in: query, schema: *seconds}
        - *most
        - *mark
        - *contains
        - *error_text
        - *where
        - *label
        - *reason
        - *cause
        - *outcome
        - *rerun
      responses: *counted
  /api/v1/tubes/{tube}/move:
    parameters: *tubes
    post:
      summary: Move jobs to another tube, but no reserved ones
      parameters:
        - *unheld
        - &to {name: to, in: query, required: true, description: A tube's name, schema: {type: string}}
        - *older
        - *most
        - *mark
        - *contains
        - *error_text
        - *where
        - *label
        - *reason
        - *cause
        - *outcome
        - *rerun
      responses: &repaired
        "200":
          description: What it did
          content: {application/json: {schema: {$ref: "#/components/schemas/Repair"}}}
        default: *error
  /api/v1/tubes/{tube}/set:
    parameters: *tubes
    post:
      summary: Set the priority of jobs, but of no reserved ones
      parameters:
        - *unheld
        - &pri {name: pri, in: query, required: true, schema: *count}
        - *older
        - *most
        - *mark
        - *contains
        - *error_text
        - *where
        - *label
        - *reason
        - *cause
        - *outcome
        - *rerun
      responses: *repaired
  /api/v1/tubes/{tube}/rerun:
    parameters: *tubes
    post:
      summary: Put finished jobs again, each only once. Without `outcome`, those that failed
      parameters: [*older, *most, *mark,
                   *contains, *error_text, *where, *label, *reason, *cause, *outcome, *rerun]
      responses: *repaired
  /api/v1/tubes/{tube}/count:
    parameters: *tubes
    get:
      summary: Count the jobs that match, and group them
      parameters:
        - &which
          name: state
          in: query
          required: true
          description: >-
            `all` is ready, delayed and buried, and `live` adds reserved. `finished` is the history.
            `failures` is the buried jobs, then the finished ones that failed and were not put again
          schema: {enum: [ready, delayed, reserved, buried, failed, all, live, finished, failures]}
        - {name: group_by, in: query, schema: {type: string, pattern: "^(error|label|cause|tube|outcome|/.*)$"}}
        - *limit
        - *older
        - *mark
        - *contains
        - *error_text
        - *where
        - *label
        - *reason
        - *cause
        - *outcome
        - *rerun
      responses:
        "200":
          description: The count, and up to `limit` groups
          content: {application/json: {schema: {$ref: "#/components/schemas/Count"}}}
        default: *error
  /api/v1/tubes/{tube}/jobs:
    parameters: *tubes
    get:
      summary: List the jobs that match. Buried ones come in burial order, finished ones newest first
      parameters: [*which, *after, *limit, *older, *mark,
                   *contains, *error_text, *where, *label, *reason, *cause, *outcome, *rerun]
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  jobs:
                    type: array
                    items: {oneOf: [{$ref: "#/components/schemas/Job"}, {$ref: "#/components/schemas/Finished"}]}
                  next: *cursor
                  too_large: &too_large {type: integer, format: int64, minimum: 0,
                    description: Bodies that a JSON pointer could not read to the end}
                  mark: &before {type: string, description: The moment at which the search began}
        default: *error
    post:
      summary: Put a job. It needs a tube's name, not *
      parameters:
        - &job_pri {name: pri, in: query, schema: *count}
        - &delay {name: delay, in: query, schema: *seconds}
        - &ttr {name: ttr, in: query, schema: *seconds}
        - &key
          name: key
          in: query
          description: It goes before the tube's `key_by`
          schema: &word {type: string, pattern: "^[!-~]{1,200}$"}
        - &job_lane
          name: lane
          in: query
          description: Up to 200 bytes. It goes before the tube's `lane_by`; an empty one is as none given
          schema: {type: string, maxLength: 200}
        - &max_attempts {name: max_attempts, in: query, schema: *count}
        - &backoff {name: backoff, in: query, schema: {type: string}}
        - &jitter {name: jitter, in: query, schema: {type: integer, minimum: 0, maximum: 100}}
        - &ttl {name: ttl, in: query, description: From the end of its delay; 0 is no limit, schema: *seconds}
        - &on_duplicate {name: on_duplicate, in: query, schema: {enum: [ignore, replace]}}
        - &group {name: group, in: query, description: The group that it joins, schema: *word}
        - &wait_for {name: wait_for, in: query, description: The group whose present jobs it waits for, schema: *word}
      requestBody: {description: The job's body, content: &bytes {application/octet-stream: {}}}
      responses: &was_put
        "201":
          description: The job was put
          content: &put
            application/json:
              schema:
                type: object
                properties:
                  id: *count
                  created: {type: boolean}
                  replaced: {const: true, x-optional: true, description: The job with that key has taken this body}
        "200": {description: "A job has that key, or had it and the key is kept", content: *put}
        default: *error
  /api/v1/tubes/{tube}/keys:
    parameters: *tubes
    get:
      summary: List the keys that are kept after their jobs were deleted
      parameters: [*after, *limit]
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  keys: {type: array, items: {$ref: "#/components/schemas/KeptKey"}}
                  next: *cursor
        default: *error
    delete:
      summary: Free a kept key. It needs a tube's name, not *
      parameters: [{name: key, in: query, required: true, schema: *word}]
      responses: *done
  /api/v1/jobs/{id}:
    parameters: &id [{name: id, in: path, required: true, schema: *count}]
    get:
      summary: Read a job
      responses:
        "200":
          description: The job
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        default: *error
    delete:
      summary: Delete a job
      parameters:
        - {name: state, in: query, description: Only in this state, schema: {enum: [ready, delayed, reserved, buried, failed]}}
        - *mark
        - {name: force, in: query, description: Also if a worker holds it, schema: *switch}
      responses: *done
  /api/v1/jobs/{id}/body:
    parameters: *id
    get:
      summary: Download a job's body
      parameters: &start [{name: limit, in: query, description: Only this many bytes, schema: *count}]
      responses: &download
        "200": {description: An attachment, content: *bytes}
        default: *error
    put:
      summary: Replace the body of a job that is not reserved
      parameters:
        - &seen_in {name: state, in: query, description: Only in this state, schema: {enum: [ready, delayed, buried, failed]}}
        - *mark
      requestBody: {description: The new body, content: *bytes}
      responses: *done
  /api/v1/jobs/{id}/error:
    parameters: *id
    get: {summary: "Download a job's last error text, which may be empty", responses: *download}
  /api/v1/jobs/{id}/retry:
    parameters: *id
    post:
      summary: Make a buried or delayed job ready, also one that waits for a group
      parameters:
        - {name: state, in: query, description: Only in this state, schema: *waiting}
        - *mark
      responses: *done
  /api/v1/jobs/{id}/move:
    parameters: *id
    post: {summary: Move a job that is not reserved, parameters: [*to, *seen_in, *mark], responses: *done}
  /api/v1/jobs/{id}/set:
    parameters: *id
    post: {summary: Set the priority of a job that is not reserved, parameters: [*pri, *seen_in, *mark], responses: *done}
  /api/v1/jobs/{id}/release:
    parameters: *id
    post:
      summary: Take a job from its worker, and make it ready
      responses: *done
  /api/v1/jobs/{id}/report:
    parameters: *id
    post:
      summary: Report an error of a job that is held, or whose attempt has ended within the last minute
      parameters:
        - {name: tube, in: query, description: Needed for a deleted job that the history lacks, schema: {type: string}}
        - {name: retried, in: query, description: The worker has put the job again, schema: *switch}
        - {name: ran, in: query, description: How long ago the attempt began, schema: *seconds}
      requestBody: {description: The error text. What is past 16 KiB is dropped, content: *bytes}
      responses: *done
  /api/v1/history/{id}:
    parameters: *id
    get:
      summary: Read a finished job
      responses:
        "200":
          description: The job
          content: {application/json: {schema: {$ref: "#/components/schemas/Finished"}}}
        default: *error
  /api/v1/history/{id}/body:
    parameters: *id
    get: {summary: Download a finished job's body, parameters: *start, responses: *download}
  /api/v1/history/{id}/error:
    parameters: *id
    get: {summary: "Download a finished job's last error text, which may be empty", responses: *download}
  /api/v1/history/{id}/rerun:
    parameters: *id
    post:
      summary: Put a finished job again under a new id, whatever its outcome
      parameters:
        - {name: once, in: query, description: Refuse if it has been put again before, schema: *switch}
      responses: *was_put
  /api/v1/schedules:
    get:
      summary: List the schedules, by name
      parameters: [*after, *limit]
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  schedules: {type: array, items: {$ref: "#/components/schemas/Schedule"}}
                  next: *cursor
        default: *error
  /api/v1/schedules/{schedule}:
    parameters: &schedule
      - {name: schedule, in: path, required: true, description: Like a tube's name. A leading ~ is dropped, schema: {type: string}}
    get:
      summary: Read a schedule, with its next three times
      responses:
        "200":
          description: The schedule
          content: &a_schedule {application/json: {schema: {$ref: "#/components/schemas/Schedule"}}}
        default: *error
    put:
      summary: Add a schedule, or replace its definition. It needs either `cron` or `every`
      parameters:
        - {name: cron, in: query, description: "As in crontab(5), such as 30 2 * * mon-fri", schema: {type: string}}
        - {name: tz, in: query, description: Only with `cron`, schema: {type: string, default: UTC}}
        - {name: every, in: query, description: At least 100ms, schema: *seconds}
        - {name: tube, in: query, schema: {type: string, default: default}}
        - {name: missed, in: query, description: Whether missed times give one job or none, schema: {enum: [once, skip], default: once}}
        - {name: overlap, in: query, description: False skips a time while the last job is unfinished, schema: {type: boolean, default: true}}
        - {name: paused, in: query, description: It counts only for a new schedule, schema: *switch}
        - *job_pri
        - *delay
        - *ttr
        - *key
        - *job_lane
        - *max_attempts
        - *backoff
        - *jitter
        - *ttl
        - *on_duplicate
        - *group
        - *wait_for
      requestBody: {description: "The body of its jobs, of up to 65,535 bytes", content: *bytes}
      responses:
        "201": {description: It was added, content: *a_schedule}
        "200": {description: It was there. It keeps its counts and its pause, content: *a_schedule}
        default: *error
    delete: {summary: Remove a schedule. Its jobs stay, responses: *done}
  /api/v1/schedules/{schedule}/body:
    parameters: *schedule
    get: {summary: Download the body of a schedule's jobs, responses: *download}
  /api/v1/schedules/{schedule}/pause:
    parameters: *schedule
    post: {summary: Have a schedule put no jobs until it is resumed, responses: *done}
  /api/v1/schedules/{schedule}/resume:
    parameters: *schedule
    post: {summary: Have a schedule go on from its next time, responses: *done}
  /api/v1/schedules/{schedule}/run:
    parameters: *schedule
    post: {summary: "Put a schedule's job now, whatever its pause and overlap", responses: *was_put}
  /api/v1/groups:
    get:
      summary: List the groups of jobs
      parameters: [*after, *limit]
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  groups: {type: array, items: {$ref: "#/components/schemas/Group"}}
                  next: *cursor
        default: *error
  /api/v1/groups/{group}:
    parameters: [{name: group, in: path, required: true, description: A leading ~ is dropped, schema: {type: string}}]
    get:
      summary: Read a group's progress, and up to `limit` of the jobs that hold it
      parameters: [*limit]
      responses:
        "200":
          description: The group
          content: {application/json: {schema: {$ref: "#/components/schemas/Group"}}}
        default: *error
  /api/v1/connections:
    get:
      summary: List the connections of the text protocol
      parameters:
        - {name: workers, in: query, description: Only those that have asked for a job, schema: *switch}
        - *after
        - *limit
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  connections: {type: array, items: {$ref: "#/components/schemas/Connection"}}
                  next: *cursor
        default: *error
  /api/v1/connections/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string, pattern: "^[0-9]+$"}}]
    delete: {summary: Close a connection. Its jobs become ready, responses: *done}
  /api/v1/backups:
    post:
      summary: Begin a backup
      responses: &started
        "201":
          description: Its id, which is below 2^53
          content: {application/json: {schema: {type: object, properties: {id: *count}}}}
        default: *error
  /api/v1/backups/{id}:
    parameters: *id
    get:
      summary: Download a backup's next piece, which is empty after the end of the file
      parameters: &offset
        - {name: offset, in: query, required: true, description: The bytes before it, schema: *count}
      responses: *download
    delete: {summary: Forget a backup, responses: *done}
  /api/v1/restores:
    post: {summary: "Begin a restore, and discard an unfinished one", responses: *started}
    delete: {summary: Abandon an unfinished restore, responses: *done}
  /api/v1/restores/{id}:
    parameters: *id
    post:
      summary: Upload a backup's next piece, of up to 256 KiB
      parameters: *offset
      requestBody: {content: *bytes}
      responses: *done
  /api/v1/restores/{id}/end:
    parameters: *id
    post: {summary: "Finish a restore, and serve its jobs", responses: *counted}
  /api/v1/cluster:
    get:
      summary: Read the cluster's state as this node sees it, also without a leader
      responses:
        "200":
          description: The cluster
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: *error
  /api/v1/cluster/step-down:
    post: {summary: Have the leader hand the lead to another node, responses: *done}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "Needed with --http-token-file, and for an access rule that has a token-file"}
  responses:
    Error:
      description: The request was refused
      content:
        application/json:
          schema: {type: object, properties: {error: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Problem:
      type: object
      properties:
        code:
          enum: [bad_request, unauthorized, unknown_host, foreign_origin, read_only, not_found,
                 method_not_allowed, timeout, wrong_state, unknown_mark, over_limit, body_too_large,
                 headers_too_large, internal_error, draining, out_of_memory, disk_full,
                 too_many_connections, stopping, no_leader, no_successor, bad_backup,
                 backup_refused, body_lost, key_taken, forbidden]
        message: &text {type: string}
        parameter: {type: string, x-optional: true, description: The parameter or setting whose value is bad}
        expected: {type: string, x-optional: true, description: What would have been right. For `cron` the message says that}
    Routes:
      type: object
      properties:
        routes:
          type: array
          items:
            type: object
            properties: {method: *text, path: *text, parameters: {type: array, items: *text}}
        clustered: {type: boolean, description: Whether the server is a node of a cluster}
    Census:
      type: object
      properties: {ready: *count, delayed: *count, reserved: *count, buried: *count}
    Totals:
      type: object
      description: Since the server started. A tube's go on for as long as it exists or is remembered
      properties:
        puts: *count
        deletes: *count
        failures: *count
        exhausted: *count
        expired: *count
        duplicates: *count
        discarded: {type: [integer, "null"], format: int64, minimum: 0, x-optional: true,
          description: "By `keep_failed`. Only the server has it, and null unless the request may see all tubes"}
    Settings:
      type: object
      description: What is in effect. The first five are null while they are unset, and the others are left out
      properties:
        max_attempts: &count_or_null {type: [integer, "null"], format: int64, minimum: 0}
        backoff: &text_or_null {type: [string, "null"]}
        jitter: *count_or_null
        max_jobs: *count_or_null
        max_reserved: *count_or_null
        history: {type: integer, format: int64, minimum: 0, x-optional: true, description: Seconds; 0 is off}
        reset_on_kick: {type: boolean, x-optional: true}
        weight: {type: integer, minimum: 1, maximum: 1000000, x-optional: true}
        rate: {type: string, x-optional: true, description: "N/TIME, such as 10/s or 100/5m"}
        burst: {type: integer, format: int64, minimum: 1, x-optional: true}
        lane_by: {type: string, x-optional: true, description: "A JSON pointer, with %20 for a space and %25 for %"}
        lane_max_reserved: {type: integer, format: int64, minimum: 0, x-optional: true}
        ordered: {type: boolean, x-optional: true}
        max_bytes: {type: integer, format: int64, minimum: 0, x-optional: true}
        ttl: {type: number, minimum: 0, x-optional: true, description: Seconds; 0 is no limit}
        on_expiry: {enum: [delete, bury], x-optional: true}
        keep_failed: {type: number, minimum: 0, x-optional: true, description: Seconds; 0 is for ever}
        key_by: {type: string, x-optional: true, description: "`body`, or a JSON pointer as for lane_by"}
        key_ttl: {type: number, minimum: 0, x-optional: true, description: Seconds; 0 keeps no key}
        on_duplicate: {enum: [ignore, replace], x-optional: true}
    OwnSettings:
      type: object
      description: >-
        What a tube or a pattern sets itself, in the form of Settings. The text `none` lifts what a
        pattern sets. In a request, every member is optional, null inherits, and any value may be a
        text as the protocol has it, such as 7d or 64M
      properties:
        max_attempts: &own_count {type: [integer, string, "null"], format: int64, minimum: 0}
        backoff: *text_or_null
        jitter: *own_count
        max_jobs: *own_count
        max_reserved: *own_count
        history: &optional_count {type: [integer, string, "null"], format: int64, minimum: 0, x-optional: true}
        reset_on_kick: &optional_switch {type: [boolean, string, "null"], x-optional: true}
        weight: *optional_count
        rate: &optional_text {type: [string, "null"], x-optional: true}
        burst: *optional_count
        lane_by: *optional_text
        lane_max_reserved: *optional_count
        ordered: *optional_switch
        max_bytes: *optional_count
        ttl: &optional_time {type: [number, string, "null"], minimum: 0, x-optional: true}
        on_expiry: *optional_text
        keep_failed: *optional_time
        key_by: *optional_text
        key_ttl: *optional_time
        on_duplicate: *optional_text
    SettingsReport:
      type: object
      properties:
        own: {$ref: "#/components/schemas/OwnSettings"}
        in_effect: {$ref: "#/components/schemas/Settings"}
        from:
          type: object
          description: For each setting that is given or lifted, the tube or the pattern that does so
          additionalProperties: *text
    Lane:
      type: object
      properties:
        lane: &lane {type: [string, "null"], description: "Null for no lane. U+FFFD stands for what is not UTF-8"}
        jobs: {type: integer, format: int64, minimum: 0, description: In any state}
        ready: *count
        reserved: *count
        held_back:
          description: Why its ready jobs are not delivered
          anyOf: [{enum: [lane_max_reserved, ordered]}, {type: "null"}]
    Server:
      type: object
      properties:
        version: *text
        instance: {type: string, description: "Changes when the totals start again, at a restart or with a new leader"}
        time: &date {type: string, format: date-time}
        uptime_ms: *count
        read_only: {type: boolean}
        rights:
          type: [object, "null"]
          description: The access rule that this request matches. Null on a server without rules
          properties:
            rule: {type: string, description: Its name}
            may:
              type: array
              description: With `operate`, all four
              items: {enum: [put, work, inspect, operate]}
            tubes: {type: array, items: *text, description: Names and patterns}
        restoring: {type: boolean, description: Whether a restore is unfinished}
        pause_left_ms: *count_or_null
        refusing_puts: {anyOf: [{$ref: "#/components/schemas/Problem"}, {type: "null"}]}
        jobs: {$ref: "#/components/schemas/Census"}
        bytes: *count
        tubes: *count
        connections: *count
        producers: *count
        workers: *count
        max_job_bytes: *count
        dropped_log_lines: *count_or_null
        binlog_bytes: *count_or_null
        max_disk_bytes: {type: [integer, "null"], format: int64, minimum: 0,
          description: This and the next five are null without --max-disk}
        bytes_in_memory: *count_or_null
        bytes_on_disk: {type: [integer, "null"], format: int64, minimum: 0,
          description: Of the bodies that are only in the binlog}
        body_reads: *count_or_null
        body_wait_ms: {type: [integer, "null"], format: int64, minimum: 0,
          description: "The time that clients have waited for bodies to be read, in all"}
        lost_bodies: {type: [integer, "null"], format: int64, minimum: 0,
          description: Found damaged or unreadable since the server started}
        history_ms: {type: [integer, "null"], format: int64, minimum: 0,
          description: "Of --history; 0 is off. This and the next three are null while no history is in use"}
        max_history_bytes: *count_or_null
        history_jobs: *count_or_null
        history_bytes: *count_or_null
        history_failures: &failures {type: integer, format: int64, minimum: 0,
          description: Finished jobs that failed and have not been put again}
        kept_keys: {type: [integer, "null"], format: int64, minimum: 0,
          description: This and the next two are null unless the request may see all tubes}
        groups: *count_or_null
        schedules: *count_or_null
        totals: {$ref: "#/components/schemas/Totals"}
    Tube:
      type: object
      properties:
        name: *text
        jobs: {$ref: "#/components/schemas/Census"}
        bytes: *count
        watchers: *count
        workers: {type: integer, format: int64, minimum: 0, description: As `haricot status` counts them}
        held_back:
          description: Why its ready jobs are not delivered
          anyOf:
            - enum: [restoring, paused_all, paused, max_reserved, no_worker, rate, lane_max_reserved, ordered]
            - type: "null"
        attention:
          type: array
          description: "`held_back` is left out for `rate`, `lane_max_reserved` and `ordered`"
          items: {enum: [held_back, failed_jobs, full]}
        lanes: {type: [integer, "null"], format: int64, minimum: 1, description: How many named lanes it has; null for none}
        history_jobs: *count
        history_failures: *failures
        next_job_wait_ms: *count_or_null
        pause_left_ms: *count_or_null
        settings: {$ref: "#/components/schemas/Settings"}
        totals: {$ref: "#/components/schemas/Totals"}
        mark: &moment {type: string, description: The moment that these fields show}
    Job:
      type: object
      properties:
        id: *count
        tube: *text
        state: {enum: [ready, delayed, reserved, buried]}
        pri: *count
        key: *text_or_null
        lane: *lane
        place: {type: [integer, "null"], format: int64, minimum: 0,
          description: "An ordered tube runs a lane's jobs by this number, which is the id while it is null"}
        bytes: *count
        body_preview: &preview {type: string, description: "The first 200 bytes, with U+FFFD for what is not UTF-8"}
        body_lost: {type: boolean, description: "The disk has lost its body. It is buried until it gets a new one"}
        label: &job_label {type: string, description: "Laravel's displayName, Symfony's class, or the start of the body"}
        created_at: *date
        due_at: {type: [string, "null"], format: date-time, description: When its delay or TTR ends}
        expires_at: {type: [string, "null"], format: date-time, description: When its time to live ends}
        group: *text_or_null
        wait_for: {type: [string, "null"], description: It stays after the wait}
        waiting: {type: boolean, description: Whether it waits for that group now. It is then delayed}
        ttr_ms: *count
        worker: *text_or_null
        attempts: *count
        max_attempts: {type: integer, format: int64, description: The limit in effect; 0 for none}
        rule: &rule
          type: [object, "null"]
          description: The job's own options
          properties: {max_attempts: *count_or_null, backoff: *text_or_null, jitter: *count_or_null}
        error_bytes: &error_bytes {type: integer, format: int64, minimum: 0,
          description: "Of its error text, which a held job may have before it has a failure"}
        failure: &failure
          type: [object, "null"]
          description: Its last failure
          properties:
            cause: {enum: [failed, released, timeout, disconnect, buried, expired, flushed, discarded]}
            at: *date
            error_bytes: *count
            error_preview: *preview
            error_headline: {type: string, description: The one line that stands for the error}
            error_is_old: {type: boolean, description: The text is from an earlier attempt than this failure}
        last_attempts: &attempts
          type: array
          x-optional: true
          description: Up to 5, oldest first. Lists leave it out
          items: {$ref: "#/components/schemas/Attempt"}
        reserves: *count
        timeouts: *count
        releases: *count
        buries: *count
        kicks: *count
        mark: *moment
    Finished:
      type: object
      properties:
        id: *count
        tube: *text
        state: {const: finished}
        outcome: *outcomes
        pri: *count
        key: *text_or_null
        lane: *lane
        bytes: *count
        body_preview: *preview
        body_lost: {type: boolean, description: The history has not kept its body}
        label: *job_label
        created_at: *date
        finished_at: *date
        rerun_as: {type: [integer, "null"], format: int64, description: The id under which it was put again}
        ttr_ms: *count
        worker: {type: [string, "null"], description: Of its last attempt}
        attempts: *count
        reserves: *count
        rule: *rule
        error_bytes: *error_bytes
        failure: *failure
        last_attempts: *attempts
    KeptKey:
      type: object
      properties:
        id: {type: integer, format: int64, minimum: 0, description: Of the job that had it}
        tube: *text
        key: *text
        until: *date
    Schedule:
      type: object
      properties:
        change: {enum: [added, changed, unchanged], x-optional: true, description: Only in the answer to PUT}
        name: *text
        tube: *text
        cron: {type: [string, "null"], description: This and `tz` are null if it has `every_ms`}
        tz: *text_or_null
        every_ms: *count_or_null
        missed: {enum: [once, skip]}
        overlap: {type: boolean}
        paused: {type: boolean}
        from: {anyOf: [{const: config}, {type: "null"}], description: Whether it is from the config file}
        options:
          type: object
          description: Of its jobs, as the parameters of PUT that give them. Defaults are left out
          additionalProperties: *text
        bytes: *count
        body_preview: *preview
        last_at: {type: [string, "null"], format: date-time, description: The last of its times that has come}
        last_job: *count_or_null
        last_result: {anyOf: [{enum: [put, overlap, missed, duplicate, refused]}, {type: "null"}]}
        refusal: {type: [string, "null"], description: "Why its last refused put was refused, such as max-jobs"}
        runs: *count
        skipped: *count
        refused: *count
        next_at: {type: [string, "null"], format: date-time, description: Null while it is paused}
        next_times:
          type: array
          x-optional: true
          description: The next three. Lists leave it out
          items:
            type: object
            properties:
              at: *date
              local: {type: string, format: date-time, description: The same with its zone's offset}
    Group:
      type: object
      description: The counts are of the tubes that the request may see
      properties:
        name: *text
        members: {type: integer, format: int64, minimum: 0, description: Its unfinished jobs. The next four are those by state}
        ready: *count
        delayed: *count
        reserved: *count
        buried: *count
        waiting: {type: integer, format: int64, minimum: 0, description: Jobs that wait for it}
        done: {type: [integer, "null"], format: int64, minimum: 0,
          description: Members deleted since it began. Null if the request may not see all its tubes}
        partial: {type: boolean, description: "Whether such a request's counts were cut off after 8,192 jobs"}
        jobs:
          type: array
          x-optional: true
          description: Buried members first, then the oldest. Empty without the right to inspect. Lists leave it out
          items: {$ref: "#/components/schemas/Job"}
    Attempt:
      type: object
      properties:
        number: *count
        worker: *text_or_null
        started_at: *date
        length_ms: *count
        ending: {enum: [running, done, failed, retried, released, timeout, disconnect, buried, taken, interrupted]}
        error: {type: [string, "null"], description: The first 1 KiB}
    Count:
      type: object
      properties:
        count: *count
        finished: &finished {type: integer, format: int64, minimum: 0, description: How many of those are in the history}
        too_large: *too_large
        ungrouped: {type: integer, format: int64, minimum: 0, description: Jobs that are in no listed group}
        groups:
          type: array
          description: Largest first. `id`, `tube` and `error` are of a group's latest job
          items:
            type: object
            properties:
              key: *text_or_null
              count: *count
              finished: *finished
              first_at: *date
              last_at: *date
              id: *count
              tube: *text
              error: {type: [string, "null"], description: The one line that stands for it}
        mark: *before
    Repair:
      type: object
      properties:
        count: {type: integer, format: int64, minimum: 0, description: Jobs that were changed or put again}
        stopped:
          description: Why it stopped early
          anyOf: [{enum: [max-jobs, max-bytes, max-tubes, max-memory, disk-full, draining]}, {type: "null"}]
        no_body: {type: integer, format: int64, minimum: 0, description: Finished jobs whose body was not kept}
        key_taken: {type: integer, format: int64, minimum: 0, description: Jobs that stayed because their key is taken}
        jobs:
          type: array
          description: The first 100 of those that stayed
          items: {type: object, properties: {id: *count, key: *text}}
    Connection:
      type: object
      properties:
        id: {type: string, description: "A whole number, which may be past 2^53"}
        address: *text
        worker: {type: boolean, description: Whether it has asked for a job}
        producer: {type: boolean}
        waiting: {type: boolean, description: Whether it waits for a job now}
        idle_ms: {type: integer, format: int64, minimum: 0, description: Since its last command}
        using: *text
        watching: *count
        watched: {type: array, items: *text, description: The first 20 tubes}
        holding: *count
        held: {type: array, items: *count, description: The first 20 jobs}
    Trend:
      type: object
      description: >-
        Arrays of one length, oldest first. `puts`, `deletes` and `failures` count what happened
        during a step, and the others are levels at its end
      properties:
        step_ms: *count
        end_at: {type: [string, "null"], format: date-time, description: Of the last sample}
        puts: &samples {type: array, items: *count}
        deletes: *samples
        failures: *samples
        ready: *samples
        delayed: *samples
        reserved: *samples
        buried: *samples
    Cluster:
      type: object
      properties:
        name: *text
        node: {type: string, description: The node that answers}
        leader: {type: [string, "null"], description: Null unless it hears from a leader that can commit}
        term: *count
        bytes: *count
        max_bytes: *count
        log_bytes: *count
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        etcd: {type: array, items: {$ref: "#/components/schemas/EtcdMember"}}
    Node:
      type: object
      properties:
        name: *text
        role: {enum: [leader, follower, loading, lost]}
        address: *text
        version: *text
        lag: *count
        connections: *count
    EtcdMember:
      type: object
      description: All but `url`, `health` and `error` are from its last answer
      properties:
        url: *text
        health: {enum: [healthy, unhealthy]}
        role: {enum: [leader, follower]}
        version: *text_or_null
        database_bytes: *count
        quota_bytes: *count
        error: *text_or_null

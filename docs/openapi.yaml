openapi: 3.1.0
info:
  title: Haricot
  version: "1"
  description: What `haricotd --http` serves. Later versions may add routes, parameters and fields.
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
  /api/v1/tubes:
    get:
      summary: List tubes
      parameters:
        - {name: contains, in: query, description: Part of the name, schema: {type: string}}
        - name: sort
          in: query
          schema:
            type: string
            default: name
            pattern: ^-?(name|ready|delayed|reserved|buried|failed|watchers|wait)$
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
    parameters: *tube
    patch:
      summary: Change the settings that are named; null clears one
      requestBody:
        required: true
        content: &settings {application/json: {schema: {$ref: "#/components/schemas/Settings"}}}
      responses:
        "200": {description: All the settings, content: *settings}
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
  /api/v1/tubes/{tube}/kick:
    parameters: *tube
    post:
      summary: Make buried or delayed jobs ready
      parameters:
        - {name: state, in: query, required: true, schema: &waiting {enum: [buried, failed, delayed]}}
        - {name: limit, in: query, schema: &count {type: integer, format: int64, minimum: 0}}
        - &mark
          name: mark
          in: query
          description: The `mark` of a tube or a job. Only jobs that have stayed in their state since are touched
          schema: {type: string, minLength: 1, maxLength: 200}
      responses: &counted
        "200":
          description: How many jobs it took
          content: {application/json: {schema: {type: object, properties: {count: *count}}}}
        default: *error
  /api/v1/tubes/{tube}/flush:
    parameters: *tube
    post:
      summary: Delete jobs, but no reserved ones
      parameters:
        - {name: state, in: query, required: true, schema: {enum: [ready, delayed, buried, failed, all]}}
        - {name: older_than, in: query, schema: *seconds}
        - *mark
      responses: *counted
  /api/v1/tubes/{tube}/jobs:
    parameters: *tube
    get:
      summary: List jobs, buried ones in burial order and others by id
      parameters:
        - {name: state, in: query, required: true, schema: {enum: [ready, delayed, reserved, buried, failed]}}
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
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next: *cursor
        default: *error
    post:
      summary: Put a job
      parameters:
        - {name: pri, in: query, schema: *count}
        - {name: delay, in: query, schema: *seconds}
        - {name: ttr, in: query, schema: *seconds}
        - {name: key, in: query, schema: {type: string, maxLength: 200}}
        - {name: max_attempts, in: query, schema: *count}
        - {name: backoff, in: query, schema: {type: string}}
        - {name: jitter, in: query, schema: {type: integer, minimum: 0, maximum: 100}}
      requestBody: {description: The job's body, content: &bytes {application/octet-stream: {}}}
      responses:
        "201":
          description: The job was put
          content: &put
            application/json:
              schema: {type: object, properties: {id: *count, created: {type: boolean}}}
        "200": {description: A job has that key already, content: *put}
        default: *error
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
      summary: Delete a job that is not reserved
      parameters:
        - {name: state, in: query, description: Only in this state, schema: {enum: [ready, delayed, buried, failed]}}
        - *mark
      responses: *done
  /api/v1/jobs/{id}/body:
    parameters: *id
    get:
      summary: Download a job's body
      parameters: [{name: limit, in: query, description: Only this many bytes, schema: *count}]
      responses: &download
        "200": {description: An attachment, content: *bytes}
        default: *error
  /api/v1/jobs/{id}/error:
    parameters: *id
    get: {summary: "Download a job's last error text, which may be empty", responses: *download}
  /api/v1/jobs/{id}/retry:
    parameters: *id
    post:
      summary: Make a buried or delayed job ready
      parameters:
        - {name: state, in: query, description: Only in this state, schema: *waiting}
        - *mark
      responses: *done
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
    token: {type: http, scheme: bearer, description: Needed with --http-token-file}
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
                 backup_refused, body_lost]
        message: &text {type: string}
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
      properties: {puts: *count, deletes: *count, failures: *count, exhausted: *count}
    Settings:
      type: object
      properties:
        max_attempts: &count_or_null {type: [integer, "null"], format: int64, minimum: 0}
        backoff: &text_or_null {type: [string, "null"]}
        jitter: *count_or_null
        max_jobs: *count_or_null
        max_reserved: *count_or_null
    Server:
      type: object
      properties:
        version: *text
        time: &date {type: string, format: date-time}
        uptime_ms: *count
        read_only: {type: boolean}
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
        totals: {$ref: "#/components/schemas/Totals"}
    Tube:
      type: object
      properties:
        name: *text
        jobs: {$ref: "#/components/schemas/Census"}
        bytes: *count
        watchers: *count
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
        bytes: *count
        body_preview: &preview {type: string, description: "The first 200 bytes, with U+FFFD for what is not UTF-8"}
        body_lost: {type: boolean, description: "The disk has lost its body. It is buried, and can only be deleted"}
        created_at: *date
        due_at: {type: [string, "null"], format: date-time, description: When its delay or TTR ends}
        ttr_ms: *count
        worker: *text_or_null
        attempts: *count
        max_attempts: {type: integer, format: int64, description: The limit in effect; 0 for none}
        rule:
          type: [object, "null"]
          description: The job's own options
          properties: {max_attempts: *count_or_null, backoff: *text_or_null, jitter: *count_or_null}
        failure:
          type: [object, "null"]
          description: Its last failure
          properties:
            cause: {enum: [failed, released, timeout, disconnect, buried]}
            at: *date
            error_bytes: *count
            error_preview: *preview
        reserves: *count
        timeouts: *count
        releases: *count
        buries: *count
        kicks: *count
        mark: *moment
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

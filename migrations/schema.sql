-- The schema that the migrations make, for reading. The program never runs this file.
-- The migrations have the comments on each table, and the rows that a new database starts with.
-- Do not edit it: add a migration, and run `go test ./migrations -update`.

CREATE FUNCTION receive(ids uuid[], times timestamp with time zone[], sources text[], providers text[], events text[], uris text[], event_ids text[], stale_causes text[], keyed uuid[], keys uuid[], key_events text[], key_times timestamp with time zone[], abouts uuid[], again boolean, bodies bytea[], key_sources integer[] DEFAULT NULL::integer[])
 RETURNS uuid[]
 LANGUAGE plpgsql
 SET plan_cache_mode TO 'force_generic_plan'
 SET enable_seqscan TO 'off'
 SET jit TO 'off'
AS $function$
DECLARE
    duplicates uuid[];
BEGIN
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    key_sources := coalesce(key_sources, array_fill(0, ARRAY[cardinality(keys)]));

    -- Keys come sorted, so that two replicas cannot deadlock.
    WITH taken AS (
        INSERT INTO processed_bookings AS p (delivery_id, booking_uri, event_type, source_id, event_at, about)
        SELECT unnest(keyed), unnest(keys), unnest(key_events), unnest(key_sources), unnest(key_times), unnest(abouts)
        ON CONFLICT (booking_uri, event_type, source_id) DO UPDATE SET
            delivery_id = CASE WHEN excluded.event_at > p.event_at THEN excluded.delivery_id ELSE p.delivery_id END,
            event_at    = greatest(p.event_at, excluded.event_at),
            repeats     = p.repeats + (p.event_at = excluded.event_at AND p.delivery_id <> excluded.delivery_id)::int,
            repeated_at = CASE WHEN p.event_at = excluded.event_at AND p.delivery_id <> excluded.delivery_id THEN now() ELSE p.repeated_at END
        RETURNING p.booking_uri, p.event_type, p.source_id, p.event_at, p.delivery_id, p.repeats
    )
    SELECT coalesce(array_agg(k.id), '{}') INTO duplicates
    FROM taken t JOIN unnest(keyed, keys, key_events, key_sources, key_times) k (id, key, event, source, at)
        ON (k.key, k.event, k.source, k.at) = (t.booking_uri, t.event_type, t.source_id, t.event_at)
    WHERE t.repeats > 0 AND t.delivery_id <> k.id;

    WITH stored AS (
        INSERT INTO deliveries (id, received_at, source, provider, event_type, booking_uri, event_id, cause, stale, body)
        SELECT id, at, source, provider, event, uri, event_id, cause, cause <> '', body FROM (
            SELECT unnest(ids) id, unnest(times) at, unnest(sources) source, unnest(providers) provider, unnest(events) event,
                   unnest(uris) uri, unnest(event_ids) event_id, unnest(stale_causes) cause, unnest(bodies) body
        ) d WHERE id <> ALL(duplicates) AND NOT (again AND EXISTS (SELECT FROM deliveries WHERE id = d.id OFFSET 0))
        RETURNING id, length(body) AS bytes
    )
    -- Every call writes some row, or its commit would not wait for a synchronous standby.
    INSERT INTO inbox (bytes, deliveries) SELECT coalesce(sum(bytes), 0), coalesce(array_agg(id), '{}') FROM stored
    HAVING count(*) > 0 OR cardinality(keys) = 0;

    RETURN duplicates;
END $function$;

CREATE FUNCTION refuse_old_key()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$
DECLARE
    accepted bytea[];
    sealed   bytea;
BEGIN
    SELECT accepted_keys INTO accepted FROM instance FOR SHARE;
    EXECUTE format('SELECT ($1).%I', TG_ARGV[0]) INTO sealed USING NEW;
    IF accepted <> '{}' AND substring(sealed FOR 8) <> ALL (accepted) THEN
        RAISE 'the secret key has been replaced' USING ERRCODE = 'SK001';
    END IF;
    RETURN NEW;
END $function$;

CREATE FUNCTION slot_area(host integer, starts timestamp with time zone, ends timestamp with time zone)
 RETURNS box
 LANGUAGE sql
 IMMUTABLE PARALLEL SAFE
RETURN box(point(date_part('epoch'::text, (starts - '1970-01-01 00:00:00+00'::timestamp with time zone)), ((host)::double precision * ('10000000000'::numeric)::double precision)), point((date_part('epoch'::text, (ends - '1970-01-01 00:00:00+00'::timestamp with time zone)) - (0.5)::double precision), (((host)::double precision * ('10000000000'::numeric)::double precision) + (1)::double precision)));

CREATE SEQUENCE source_ids AS integer START 1 INCREMENT 1;

CREATE TABLE alerts (
    id         uuid NOT NULL,
    kind       text NOT NULL,
    subject    text NOT NULL,
    keys       text[] NOT NULL,
    level      integer NOT NULL,
    message    text NOT NULL,
    path       text NOT NULL,
    raised_at  timestamp with time zone NOT NULL,
    cleared_at timestamp with time zone,
    CONSTRAINT alerts_pkey PRIMARY KEY (id)
);
CREATE INDEX alerts_cleared ON alerts USING btree (cleared_at);

CREATE TABLE api_tokens (
    name        text NOT NULL,
    role        text NOT NULL,
    digest      bytea NOT NULL,
    created_at  timestamp with time zone NOT NULL DEFAULT now(),
    made_by     text NOT NULL DEFAULT ''::text,
    id          uuid NOT NULL DEFAULT gen_random_uuid(),
    identity_id integer,
    agreed      text NOT NULL DEFAULT ''::text,
    CONSTRAINT api_tokens_pkey PRIMARY KEY (name),
    CONSTRAINT api_tokens_digest_key UNIQUE (digest),
    CONSTRAINT api_tokens_id_key UNIQUE (id),
    CONSTRAINT api_tokens_role_check CHECK (role ~ '^(metrics|admin|(host|reader|staff)(:contact|:names)?)$'::text),
    CONSTRAINT host_token_has_identity CHECK ((role ~~ 'host%'::text) = (identity_id IS NOT NULL))
);

CREATE TABLE appointments_backlog (
    uri text COLLATE "C" NOT NULL,
    CONSTRAINT appointments_backlog_pkey PRIMARY KEY (uri)
);

CREATE TABLE attempts (
    id          bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    destination integer NOT NULL,
    subject     text NOT NULL,
    seq         bigint NOT NULL,
    type        text NOT NULL,
    at          timestamp with time zone NOT NULL,
    millis      integer NOT NULL,
    outcome     text NOT NULL,
    status      integer NOT NULL,
    cause       text NOT NULL,
    reply       text NOT NULL,
    CONSTRAINT attempts_pkey PRIMARY KEY (destination, id),
    CONSTRAINT attempts_destination_fkey FOREIGN KEY (destination) REFERENCES destinations(id) ON DELETE CASCADE
);

CREATE TABLE audit_entries (
    id           bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    at           timestamp with time zone NOT NULL DEFAULT now(),
    actor_kind   text NOT NULL,
    actor_id     text NOT NULL,
    actor_name   text NOT NULL,
    action       text NOT NULL,
    subject_kind text NOT NULL,
    subject_id   text NOT NULL,
    subject_name text NOT NULL,
    details      jsonb NOT NULL,
    outcome      text NOT NULL,
    cause        text NOT NULL,
    CONSTRAINT audit_entries_pkey PRIMARY KEY (id),
    CONSTRAINT audit_entries_outcome_check CHECK (outcome = ANY (ARRAY['unfinished'::text, 'done'::text, 'failed'::text]))
);
CREATE INDEX audit_entries_by_actor_id ON audit_entries USING btree (actor_id, id);
CREATE INDEX audit_entries_by_actor_name ON audit_entries USING btree (actor_name, id);
CREATE INDEX audit_entries_by_subject_id ON audit_entries USING btree (subject_id, id);
CREATE INDEX audit_entries_by_subject_kind ON audit_entries USING btree (subject_kind, id);
CREATE INDEX audit_entries_by_subject_name ON audit_entries USING btree (subject_name, id);

CREATE TABLE booking_notes (
    id         uuid NOT NULL,
    booking_id uuid NOT NULL,
    starts_at  timestamp with time zone NOT NULL,
    kind       text NOT NULL,
    text       text NOT NULL,
    made_by    text NOT NULL,
    made_at    timestamp with time zone NOT NULL,
    CONSTRAINT booking_notes_pkey PRIMARY KEY (id),
    CONSTRAINT booking_notes_kind_check CHECK (kind = ANY (ARRAY['note'::text, 'called'::text, 'told'::text]))
);
CREATE INDEX booking_notes_by_booking ON booking_notes USING btree (booking_id);

CREATE TABLE bookings (
    id             uuid NOT NULL,
    meeting_id     uuid NOT NULL,
    chain_id       uuid,
    starts_at      timestamp with time zone NOT NULL,
    ends_at        timestamp with time zone NOT NULL,
    updated_at     timestamp with time zone NOT NULL,
    revised_at     timestamp with time zone NOT NULL,
    source         text COLLATE "C" NOT NULL,
    status         text COLLATE "C" NOT NULL,
    uri            text COLLATE "C" NOT NULL,
    words          text COLLATE "C" NOT NULL,
    record         text NOT NULL,
    chain_position bigint NOT NULL DEFAULT 0,
    appointment_id uuid,
    CONSTRAINT bookings_pkey PRIMARY KEY (id)
) WITH (toast_tuple_target=8160);
CREATE INDEX bookings_by_appointment ON bookings USING btree (appointment_id) WHERE appointment_id IS NOT NULL;
CREATE INDEX bookings_by_chain ON bookings USING btree (chain_id, chain_position) WHERE chain_id IS NOT NULL;
CREATE INDEX bookings_by_meeting ON bookings USING btree (meeting_id);
CREATE INDEX bookings_by_time ON bookings USING btree (source, status, starts_at, id);
CREATE INDEX bookings_by_word ON bookings USING gin (array_to_tsvector(string_to_array(words, ' '::text))) WITH (gin_pending_list_limit='256');
CREATE INDEX bookings_over_a_day ON bookings USING btree (ends_at) WHERE (ends_at - starts_at) > '24:00:00'::interval;
CREATE INDEX bookings_perhaps_released ON bookings USING btree (ends_at, id) WHERE status = 'canceled'::text AND record ~~ '%"action":"release"%'::text;

CREATE TABLE business (
    single   boolean NOT NULL DEFAULT true,
    name     text NOT NULL DEFAULT ''::text,
    timezone text NOT NULL DEFAULT ''::text,
    hours    text NOT NULL DEFAULT ''::text,
    asked    boolean NOT NULL DEFAULT false,
    CONSTRAINT business_pkey PRIMARY KEY (single),
    CONSTRAINT business_single_check CHECK (single)
);

CREATE TABLE caldav_copies (
    destination integer NOT NULL,
    meeting     uuid NOT NULL,
    bookings    uuid[] NOT NULL,
    digest      bytea,
    uid         text,
    CONSTRAINT caldav_copies_pkey PRIMARY KEY (destination, meeting),
    CONSTRAINT caldav_copies_destination_fkey FOREIGN KEY (destination) REFERENCES destinations(id) ON DELETE CASCADE
);
CREATE INDEX caldav_copies_by_booking ON caldav_copies USING gin (bookings) WITH (fastupdate=off);

CREATE TABLE calendar_accounts (
    name            text COLLATE "C" NOT NULL,
    kind            text NOT NULL,
    sealed          bytea NOT NULL,
    revision        integer NOT NULL DEFAULT 1,
    created_at      timestamp with time zone NOT NULL DEFAULT now(),
    without_secrets jsonb NOT NULL DEFAULT '{}'::jsonb,
    CONSTRAINT calendar_accounts_pkey PRIMARY KEY (name)
);
CREATE TRIGGER sealed BEFORE INSERT OR UPDATE OF sealed ON calendar_accounts FOR EACH ROW EXECUTE FUNCTION refuse_old_key('sealed');

CREATE TABLE calendar_consents (
    calendar    uuid NOT NULL,
    id          uuid NOT NULL,
    sealed      bytea NOT NULL,
    lease       uuid,
    lease_until timestamp with time zone,
    CONSTRAINT calendar_consents_pkey PRIMARY KEY (calendar),
    CONSTRAINT calendar_consents_calendar_fkey FOREIGN KEY (calendar) REFERENCES calendars(id) ON DELETE CASCADE
);
CREATE TRIGGER sealed BEFORE INSERT OR UPDATE OF sealed ON calendar_consents FOR EACH ROW EXECUTE FUNCTION refuse_old_key('sealed');

CREATE TABLE calendar_links (
    calendar       uuid NOT NULL,
    digest         bytea NOT NULL,
    sealed_token   bytea NOT NULL,
    expires_at     timestamp with time zone NOT NULL,
    attempt_digest bytea,
    sealed_attempt bytea,
    attempt_until  timestamp with time zone,
    CONSTRAINT calendar_links_pkey PRIMARY KEY (calendar),
    CONSTRAINT calendar_links_attempt_digest_key UNIQUE (attempt_digest),
    CONSTRAINT calendar_links_digest_key UNIQUE (digest),
    CONSTRAINT calendar_links_calendar_fkey FOREIGN KEY (calendar) REFERENCES calendars(id) ON DELETE CASCADE
);
CREATE TRIGGER sealed_attempt BEFORE INSERT OR UPDATE OF sealed_attempt ON calendar_links FOR EACH ROW EXECUTE FUNCTION refuse_old_key('sealed_attempt');
CREATE TRIGGER sealed_token BEFORE INSERT OR UPDATE OF sealed_token ON calendar_links FOR EACH ROW EXECUTE FUNCTION refuse_old_key('sealed_token');

CREATE TABLE calendars (
    id                uuid NOT NULL,
    name              text COLLATE "C" NOT NULL,
    identity_id       integer,
    room_id           integer,
    kind              text NOT NULL,
    account           text COLLATE "C",
    sealed            bytea NOT NULL,
    allow_private     boolean NOT NULL,
    mode              text NOT NULL,
    detail            text NOT NULL,
    exclude_providers text[] NOT NULL,
    exclude_sources   text[] NOT NULL,
    invited           boolean NOT NULL,
    removed           boolean NOT NULL DEFAULT false,
    revision          integer NOT NULL DEFAULT 1,
    created_at        timestamp with time zone NOT NULL DEFAULT now(),
    without_secrets   jsonb NOT NULL DEFAULT '{}'::jsonb,
    CONSTRAINT calendars_pkey PRIMARY KEY (id),
    CONSTRAINT calendars_name_key UNIQUE (name),
    CONSTRAINT calendars_account_fkey FOREIGN KEY (account) REFERENCES calendar_accounts(name),
    CONSTRAINT calendars_check CHECK ((identity_id IS NULL) <> (room_id IS NULL)),
    CONSTRAINT calendars_detail_check CHECK (detail = ANY (ARRAY['busy'::text, 'standard'::text, 'full'::text])),
    CONSTRAINT calendars_mode_check CHECK (mode = ANY (ARRAY['both'::text, 'read'::text, 'write'::text]))
);
CREATE TRIGGER sealed BEFORE INSERT OR UPDATE OF sealed ON calendars FOR EACH ROW EXECUTE FUNCTION refuse_old_key('sealed');

CREATE TABLE call_steps (
    time_off_id bigint NOT NULL,
    booking_id  uuid NOT NULL,
    starts_at   timestamp with time zone NOT NULL,
    action      text NOT NULL,
    message     text NOT NULL,
    state       text NOT NULL,
    cause       text NOT NULL,
    actor_kind  text NOT NULL,
    actor_id    text NOT NULL,
    asked_by    text NOT NULL,
    asked_at    timestamp with time zone NOT NULL,
    CONSTRAINT call_steps_pkey PRIMARY KEY (time_off_id, booking_id),
    CONSTRAINT call_steps_action_check CHECK (action = ANY (ARRAY['ask_to_move'::text, 'cancel'::text])),
    CONSTRAINT call_steps_state_check CHECK (state = ANY (ARRAY['waiting'::text, 'done'::text, 'failed'::text, 'skipped'::text]))
);

CREATE TABLE changelog (
    last_seq bigint NOT NULL,
    at       timestamp with time zone NOT NULL,
    events   bytea NOT NULL,
    CONSTRAINT changelog_pkey PRIMARY KEY (last_seq)
) WITH (toast_tuple_target=8160);
ALTER TABLE changelog ALTER events SET STORAGE EXTERNAL;

CREATE TABLE changelog_head (
    single       boolean NOT NULL DEFAULT true,
    seq          bigint NOT NULL DEFAULT 0,
    revision     bigint NOT NULL DEFAULT 0,
    pruned       bigint NOT NULL DEFAULT 0,
    installation uuid NOT NULL DEFAULT gen_random_uuid(),
    CONSTRAINT changelog_head_pkey PRIMARY KEY (single),
    CONSTRAINT changelog_head_single_check CHECK (single)
) WITH (fillfactor=10);

CREATE TABLE channels (
    id           uuid NOT NULL,
    source       text COLLATE "C" NOT NULL,
    host_key     text NOT NULL,
    wanted       boolean NOT NULL DEFAULT true,
    proof        jsonb NOT NULL DEFAULT '{}'::jsonb,
    sealed_key   bytea,
    sealed_token bytea,
    digests      bytea[] NOT NULL DEFAULT '{}'::bytea[],
    installed    bytea,
    memo         text NOT NULL DEFAULT ''::text,
    CONSTRAINT channels_pkey PRIMARY KEY (id),
    CONSTRAINT channels_source_fkey FOREIGN KEY (source) REFERENCES sources(name) ON DELETE CASCADE
);
CREATE TRIGGER sealed_key BEFORE INSERT OR UPDATE OF sealed_key ON channels FOR EACH ROW EXECUTE FUNCTION refuse_old_key('sealed_key');
CREATE TRIGGER sealed_token BEFORE INSERT OR UPDATE OF sealed_token ON channels FOR EACH ROW EXECUTE FUNCTION refuse_old_key('sealed_token');

CREATE TABLE confirm_attempts (
    meeting_id uuid NOT NULL,
    source     text COLLATE "C" NOT NULL,
    together   uuid[] NOT NULL,
    tries      integer NOT NULL,
    retry_at   timestamp with time zone NOT NULL,
    failure    text NOT NULL,
    doubt      text NOT NULL,
    CONSTRAINT confirm_attempts_pkey PRIMARY KEY (meeting_id),
    CONSTRAINT confirm_attempts_source_fkey FOREIGN KEY (source) REFERENCES confirm_when_free(source) ON DELETE CASCADE
);

CREATE TABLE confirm_when_free (
    source   text COLLATE "C" NOT NULL,
    services jsonb NOT NULL,
    CONSTRAINT confirm_when_free_pkey PRIMARY KEY (source),
    CONSTRAINT confirm_when_free_source_fkey FOREIGN KEY (source) REFERENCES sources(name) ON DELETE CASCADE
);

CREATE TABLE deliveries (
    id            uuid NOT NULL,
    received_at   timestamp with time zone NOT NULL,
    source        text COLLATE "C" NOT NULL,
    provider      text NOT NULL,
    event_type    text NOT NULL,
    booking_uri   text COLLATE "C" NOT NULL,
    event_id      text NOT NULL,
    outcome       text COLLATE "C" NOT NULL DEFAULT 'applied'::text,
    cause         text NOT NULL,
    stale         boolean NOT NULL,
    wanted_key    uuid,
    wanted_at     timestamp with time zone,
    body          bytea,
    dismissed_by  text,
    dismissed_at  timestamp with time zone,
    wanted_source integer NOT NULL DEFAULT 0,
    CONSTRAINT deliveries_pkey PRIMARY KEY (id)
) WITH (toast_tuple_target=8160);
CREATE INDEX deliveries_by_outcome ON deliveries USING btree (outcome, id) WHERE outcome <> 'applied'::text;
CREATE INDEX deliveries_by_source ON deliveries USING btree (source, id);
CREATE INDEX deliveries_by_source_and_outcome ON deliveries USING btree (source, outcome, id) WHERE outcome <> 'applied'::text;

CREATE TABLE destinations (
    id           integer NOT NULL GENERATED ALWAYS AS IDENTITY,
    name         text NOT NULL,
    kind         text NOT NULL,
    address      text NOT NULL,
    sealed       bytea NOT NULL,
    options      jsonb NOT NULL,
    disabled     text NOT NULL DEFAULT ''::text,
    revision     integer NOT NULL DEFAULT 0,
    seen         bigint NOT NULL,
    stale        boolean NOT NULL DEFAULT true,
    failures     integer NOT NULL DEFAULT 0,
    last_cause   text NOT NULL DEFAULT ''::text,
    last_success timestamp with time zone,
    paused_until timestamp with time zone,
    created_at   timestamp with time zone NOT NULL DEFAULT now(),
    held_through bigint NOT NULL DEFAULT 0,
    CONSTRAINT destinations_pkey PRIMARY KEY (id),
    CONSTRAINT destinations_name_key UNIQUE (name)
) WITH (fillfactor=30);
CREATE TRIGGER sealed BEFORE INSERT OR UPDATE OF sealed ON destinations FOR EACH ROW EXECUTE FUNCTION refuse_old_key('sealed');

CREATE TABLE directory_version (
    single       boolean NOT NULL DEFAULT true,
    token        uuid NOT NULL DEFAULT gen_random_uuid(),
    last_host_id integer NOT NULL DEFAULT 0,
    CONSTRAINT directory_version_pkey PRIMARY KEY (single),
    CONSTRAINT directory_version_single_check CHECK (single)
);

CREATE TABLE erasures (
    digest bytea NOT NULL,
    at     timestamp with time zone NOT NULL,
    CONSTRAINT erasures_pkey PRIMARY KEY (digest)
);

CREATE TABLE feeds (
    name           text NOT NULL,
    host           text NOT NULL,
    detail         text NOT NULL,
    exclude_source text NOT NULL,
    digest         bytea NOT NULL,
    sealed_token   bytea NOT NULL,
    created_at     timestamp with time zone NOT NULL DEFAULT now(),
    identity_id    integer,
    room_id        integer,
    owner_id       uuid,
    CONSTRAINT feeds_pkey PRIMARY KEY (name),
    CONSTRAINT feeds_digest_key UNIQUE (digest),
    CONSTRAINT feeds_owner_id_fkey FOREIGN KEY (owner_id) REFERENCES users(id) ON DELETE CASCADE,
    CONSTRAINT feeds_detail_check CHECK (detail = ANY (ARRAY['busy'::text, 'standard'::text, 'full'::text]))
);
CREATE TRIGGER sealed_token BEFORE INSERT OR UPDATE OF sealed_token ON feeds FOR EACH ROW EXECUTE FUNCTION refuse_old_key('sealed_token');

CREATE TABLE guest_mails (
    id         uuid NOT NULL,
    booking_id uuid NOT NULL,
    kind       text NOT NULL,
    starts_at  timestamp with time zone NOT NULL,
    ends_at    timestamp with time zone NOT NULL,
    host_id    integer NOT NULL,
    subject    text NOT NULL,
    body       text NOT NULL,
    offers     jsonb NOT NULL,
    state      text NOT NULL,
    attempts   integer NOT NULL,
    cause      text NOT NULL,
    asked_by   text NOT NULL,
    asked_at   timestamp with time zone NOT NULL,
    sent_at    timestamp with time zone,
    CONSTRAINT guest_mails_pkey PRIMARY KEY (id),
    CONSTRAINT guest_mails_kind_check CHECK (kind = ANY (ARRAY['ask_to_move'::text, 'confirmation'::text, 'move'::text, 'cancellation'::text])),
    CONSTRAINT guest_mails_state_check CHECK (state = ANY (ARRAY['owed'::text, 'sending'::text, 'sent'::text, 'failed'::text, 'unsure'::text, 'dropped'::text]))
);
CREATE INDEX guest_mails_by_booking ON guest_mails USING btree (booking_id);
CREATE INDEX guest_mails_by_end ON guest_mails USING btree (ends_at);

CREATE TABLE host_aliases (
    id          integer NOT NULL,
    identity_id integer NOT NULL,
    CONSTRAINT host_aliases_pkey PRIMARY KEY (id)
);

CREATE TABLE host_links (
    "position" integer NOT NULL,
    into_id    integer NOT NULL,
    from_id    integer NOT NULL,
    inherited  boolean NOT NULL,
    CONSTRAINT host_links_pkey PRIMARY KEY ("position")
);

CREATE TABLE host_separations (
    identity_id integer NOT NULL,
    other_id    integer NOT NULL,
    CONSTRAINT host_separations_pkey PRIMARY KEY (identity_id, other_id)
);

CREATE TABLE idempotency_keys (
    key        bytea NOT NULL,
    request    bytea NOT NULL,
    booking_id uuid NOT NULL,
    answer     text,
    at         timestamp with time zone NOT NULL,
    CONSTRAINT idempotency_keys_pkey PRIMARY KEY (key)
);
CREATE INDEX idempotency_keys_by_time ON idempotency_keys USING btree (at);

CREATE TABLE identities (
    source        text NOT NULL,
    key           text NOT NULL,
    name          text NOT NULL,
    email         text NOT NULL,
    emails        text[] NOT NULL,
    named_at      timestamp with time zone NOT NULL,
    id            integer NOT NULL,
    inherited     boolean NOT NULL,
    allow_overlap boolean,
    given_name    text NOT NULL DEFAULT ''::text,
    renamed_at    timestamp with time zone,
    removed_at    timestamp with time zone,
    working       jsonb NOT NULL DEFAULT '{}'::jsonb,
    CONSTRAINT identities_pkey PRIMARY KEY (source, key),
    CONSTRAINT identities_id_key UNIQUE (id)
);

CREATE TABLE inbox (
    id         bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    bytes      integer NOT NULL,
    deliveries uuid[] NOT NULL,
    restored   boolean NOT NULL DEFAULT false,
    CONSTRAINT inbox_pkey PRIMARY KEY (id)
) WITH (toast_tuple_target=8160, autovacuum_vacuum_scale_factor=0, autovacuum_vacuum_threshold=2000);

CREATE TABLE instance (
    single          boolean NOT NULL DEFAULT true,
    key_check       bytea,
    public_url      text NOT NULL DEFAULT ''::text,
    local_url       text NOT NULL DEFAULT ''::text,
    sealed_old_key  bytea,
    accepted_keys   bytea[] NOT NULL DEFAULT '{}'::bytea[],
    secrets_dropped boolean NOT NULL DEFAULT false,
    CONSTRAINT instance_pkey PRIMARY KEY (single),
    CONSTRAINT instance_single_check CHECK (single)
);

CREATE TABLE jobs (
    kind     text NOT NULL,
    key      text NOT NULL,
    queue    text NOT NULL,
    run_at   timestamp with time zone NOT NULL,
    lease    uuid,
    rerun_at timestamp with time zone,
    failures integer NOT NULL DEFAULT 0,
    CONSTRAINT jobs_pkey PRIMARY KEY (kind, key)
);
CREATE INDEX jobs_due ON jobs USING btree (kind, queue, run_at);

CREATE TABLE key_holders (
    id        uuid NOT NULL,
    server    text NOT NULL,
    sealed    bytea NOT NULL,
    joined_at timestamp with time zone NOT NULL DEFAULT now(),
    handed    bytea,
    handed_at timestamp with time zone,
    CONSTRAINT key_holders_pkey PRIMARY KEY (id)
);
CREATE TRIGGER sealed BEFORE INSERT OR UPDATE OF sealed ON key_holders FOR EACH ROW EXECUTE FUNCTION refuse_old_key('sealed');

CREATE TABLE mail_assignments (
    destination integer NOT NULL,
    booking     uuid NOT NULL,
    seq         bigint NOT NULL,
    hosts       integer[] NOT NULL,
    starts_at   timestamp with time zone NOT NULL,
    ends_at     timestamp with time zone NOT NULL,
    CONSTRAINT mail_assignments_pkey PRIMARY KEY (destination, booking, seq),
    CONSTRAINT mail_assignments_destination_fkey FOREIGN KEY (destination) REFERENCES destinations(id) ON DELETE CASCADE
);

CREATE TABLE mail_template (
    single  boolean NOT NULL DEFAULT true,
    subject text NOT NULL,
    body    text NOT NULL,
    CONSTRAINT mail_template_pkey PRIMARY KEY (single),
    CONSTRAINT mail_template_single_check CHECK (single)
);

CREATE TABLE mail_withheld (
    destination integer NOT NULL,
    subject     text NOT NULL,
    CONSTRAINT mail_withheld_pkey PRIMARY KEY (destination, subject),
    CONSTRAINT mail_withheld_destination_fkey FOREIGN KEY (destination) REFERENCES destinations(id) ON DELETE CASCADE
);

CREATE TABLE mirror_cursor (
    single boolean NOT NULL DEFAULT true,
    seen   bigint NOT NULL DEFAULT 0,
    stamp  uuid NOT NULL DEFAULT gen_random_uuid(),
    CONSTRAINT mirror_cursor_pkey PRIMARY KEY (single),
    CONSTRAINT mirror_cursor_single_check CHECK (single)
);

CREATE TABLE mirror_entries (
    target     uuid NOT NULL,
    key        uuid NOT NULL,
    seed       uuid NOT NULL,
    id         text NOT NULL,
    twins      text[] NOT NULL,
    digest     bytea,
    basis      bytea,
    listed     bytea,
    kind       text NOT NULL,
    starts_at  timestamp with time zone NOT NULL,
    ends_at    timestamp with time zone NOT NULL,
    free       boolean NOT NULL,
    bookings   uuid[] NOT NULL,
    sequence   integer NOT NULL,
    written_at timestamp with time zone NOT NULL,
    refusal    text NOT NULL,
    CONSTRAINT mirror_entries_pkey PRIMARY KEY (target, key),
    CONSTRAINT mirror_entries_target_fkey FOREIGN KEY (target) REFERENCES mirror_targets(id) ON DELETE CASCADE
);
CREATE INDEX mirror_entries_by_booking ON mirror_entries USING gin (bookings) WITH (fastupdate=off);
CREATE INDEX mirror_entries_by_end ON mirror_entries USING btree (target, ends_at);
CREATE INDEX mirror_entries_for_rooms ON mirror_entries USING btree (ends_at) WHERE kind = 'room'::text;

CREATE TABLE mirror_targets (
    id            uuid NOT NULL,
    supplier      text NOT NULL,
    settings      jsonb NOT NULL,
    set_at        timestamp with time zone NOT NULL DEFAULT now(),
    abandoned     boolean NOT NULL DEFAULT false,
    changes       bigint NOT NULL DEFAULT 1,
    compared      bigint NOT NULL DEFAULT 0,
    urgent        boolean NOT NULL DEFAULT false,
    since         timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
    listing       jsonb NOT NULL DEFAULT '{}'::jsonb,
    read_at       timestamp with time zone,
    read_due      timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
    compared_at   timestamp with time zone,
    owed          integer NOT NULL DEFAULT 0,
    busy          integer NOT NULL DEFAULT 0,
    busy_digest   bytea,
    paused_until  timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
    read_trouble  jsonb,
    write_trouble jsonb,
    CONSTRAINT mirror_targets_pkey PRIMARY KEY (id)
);

CREATE TABLE move_reservations (
    booking_id uuid NOT NULL,
    resources  integer[] NOT NULL,
    starts_at  timestamp with time zone NOT NULL,
    ends_at    timestamp with time zone NOT NULL,
    check_at   timestamp with time zone NOT NULL,
    CONSTRAINT move_reservations_pkey PRIMARY KEY (booking_id)
);

CREATE TABLE one_use_links (
    digest     bytea NOT NULL,
    kind       text NOT NULL,
    email      text,
    expires_at timestamp with time zone NOT NULL,
    made_by    text NOT NULL DEFAULT ''::text,
    CONSTRAINT one_use_links_pkey PRIMARY KEY (digest),
    CONSTRAINT one_use_links_email_fkey FOREIGN KEY (email) REFERENCES users(email) ON DELETE CASCADE,
    CONSTRAINT one_use_links_check CHECK ((email IS NULL) = (kind = 'setup'::text)),
    CONSTRAINT one_use_links_kind_check CHECK (kind = ANY (ARRAY['setup'::text, 'invitation'::text, 'reset'::text, 'sign-in'::text]))
);

CREATE TABLE outbox (
    destination  integer NOT NULL,
    subject      text NOT NULL,
    seq          bigint NOT NULL,
    type         text NOT NULL,
    due_at       timestamp with time zone,
    attempts     integer NOT NULL DEFAULT 0,
    round        integer NOT NULL DEFAULT 0,
    moved_from   text,
    moved_to     text,
    scheduled_at timestamp with time zone,
    not_before   timestamp with time zone,
    CONSTRAINT outbox_pkey PRIMARY KEY (destination, subject, seq),
    CONSTRAINT outbox_destination_fkey FOREIGN KEY (destination) REFERENCES destinations(id) ON DELETE CASCADE
);
CREATE INDEX outbox_due ON outbox USING btree (destination, due_at, seq);

CREATE TABLE outside_readers (
    name        text NOT NULL,
    identity_id integer,
    room_id     integer,
    classes_of  text NOT NULL,
    read_at     timestamp with time zone,
    stale_since timestamp with time zone,
    CONSTRAINT outside_readers_pkey PRIMARY KEY (name)
);

CREATE TABLE outside_times (
    reader    text NOT NULL,
    ends_at   timestamp with time zone NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    key       uuid NOT NULL,
    seen_at   timestamp with time zone NOT NULL,
    accepted  uuid[] NOT NULL DEFAULT '{}'::uuid[],
    CONSTRAINT outside_times_pkey PRIMARY KEY (reader, ends_at, starts_at, key),
    CONSTRAINT outside_times_check CHECK (starts_at < ends_at)
);

CREATE TABLE processed_bookings (
    booking_uri uuid NOT NULL,
    delivery_id uuid NOT NULL,
    event_at    timestamp with time zone NOT NULL,
    repeats     integer NOT NULL DEFAULT 0,
    event_type  text COLLATE "C" NOT NULL,
    repeated_at timestamp with time zone,
    about       uuid,
    source_id   integer NOT NULL DEFAULT 0,
    CONSTRAINT processed_bookings_pkey PRIMARY KEY (booking_uri, event_type, source_id)
);
CREATE INDEX processed_bookings_about ON processed_bookings USING btree (about) WHERE about IS NOT NULL;

CREATE TABLE protected_sources (
    source      text COLLATE "C" NOT NULL,
    host_keys   text[] NOT NULL DEFAULT '{}'::text[],
    except_keys text[] NOT NULL DEFAULT '{}'::text[],
    problem     text NOT NULL DEFAULT ''::text,
    failures    integer NOT NULL DEFAULT 0,
    CONSTRAINT protected_sources_pkey PRIMARY KEY (source),
    CONSTRAINT protected_sources_source_fkey FOREIGN KEY (source) REFERENCES sources(name) ON DELETE CASCADE
);

CREATE TABLE refusals (
    source    text COLLATE "C" NOT NULL,
    cause     text NOT NULL,
    total     bigint NOT NULL,
    run       bigint NOT NULL,
    last_at   timestamp with time zone NOT NULL,
    detail    text NOT NULL,
    missed    bigint NOT NULL DEFAULT 0,
    missed_at timestamp with time zone,
    CONSTRAINT refusals_pkey PRIMARY KEY (source, cause)
);

CREATE TABLE reservations (
    meeting_id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);

CREATE TABLE restores (
    id              uuid NOT NULL DEFAULT gen_random_uuid(),
    backup_taken_at timestamp with time zone NOT NULL,
    restored_at     timestamp with time zone NOT NULL DEFAULT now(),
    CONSTRAINT restores_pkey PRIMARY KEY (id)
);

CREATE TABLE reviews (
    id          bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    from_at     timestamp with time zone NOT NULL,
    until_at    timestamp with time zone,
    identity_id integer,
    CONSTRAINT reviews_pkey PRIMARY KEY (id)
);

CREATE TABLE rooms (
    id        integer NOT NULL,
    made_at   timestamp with time zone NOT NULL,
    name      text NOT NULL,
    capacity  integer NOT NULL,
    services  jsonb NOT NULL,
    locations text[] NOT NULL,
    gap       interval NOT NULL,
    removed   boolean NOT NULL,
    blocks    integer[] NOT NULL DEFAULT '{}'::integer[],
    CONSTRAINT rooms_pkey PRIMARY KEY (id, made_at),
    CONSTRAINT rooms_capacity_check CHECK (capacity >= 1 AND capacity <= 100)
);

CREATE TABLE server_conditions (
    server      text NOT NULL,
    kind        text NOT NULL,
    subject     text NOT NULL,
    message     text NOT NULL,
    reported_at timestamp with time zone NOT NULL DEFAULT now(),
    CONSTRAINT server_conditions_pkey PRIMARY KEY (server, kind)
);

CREATE TABLE services (
    id         integer NOT NULL,
    source     text NOT NULL,
    key        text NOT NULL,
    name       text NOT NULL,
    slug       text NOT NULL,
    named_at   timestamp with time zone NOT NULL,
    names      jsonb NOT NULL,
    length     interval NOT NULL,
    length_at  timestamp with time zone NOT NULL,
    fixed      boolean NOT NULL,
    removed_at timestamp with time zone,
    CONSTRAINT services_pkey PRIMARY KEY (id)
);

CREATE TABLE sign_in_attempts (
    bucket     smallint NOT NULL,
    attempts   integer NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT sign_in_attempts_pkey PRIMARY KEY (bucket)
);

CREATE TABLE sign_ins (
    digest     bytea NOT NULL,
    email      text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    by_sign_on boolean NOT NULL DEFAULT false,
    CONSTRAINT sign_ins_pkey PRIMARY KEY (digest),
    CONSTRAINT sign_ins_email_fkey FOREIGN KEY (email) REFERENCES users(email) ON DELETE CASCADE
);

CREATE TABLE sign_on (
    only_row      boolean NOT NULL DEFAULT true,
    issuer        text NOT NULL,
    client_id     text NOT NULL,
    sealed_secret bytea,
    allow_private boolean NOT NULL,
    passwords_off boolean NOT NULL DEFAULT false,
    CONSTRAINT sign_on_pkey PRIMARY KEY (only_row),
    CONSTRAINT sign_on_only_row_check CHECK (only_row)
);
CREATE TRIGGER sealed_secret BEFORE INSERT OR UPDATE OF sealed_secret ON sign_on FOR EACH ROW EXECUTE FUNCTION refuse_old_key('sealed_secret');

CREATE TABLE slots (
    meeting_id  uuid NOT NULL,
    starts_at   timestamp with time zone NOT NULL,
    ends_at     timestamp with time zone NOT NULL,
    kept_at     timestamp with time zone NOT NULL,
    claim       timestamp with time zone NOT NULL,
    resource_id integer NOT NULL,
    status      text COLLATE "C" NOT NULL,
    meeting     text NOT NULL,
    excuses     text NOT NULL DEFAULT ''::text,
    capacity    integer NOT NULL DEFAULT 0,
    units       integer NOT NULL DEFAULT 1,
    CONSTRAINT room_within_capacity CHECK (resource_id > 0 OR status <> 'active'::text OR ((- resource_id) % 128) >= 1 AND ((- resource_id) % 128) <= units),
    CONSTRAINT slots_check CHECK (ends_at > starts_at),
    CONSTRAINT slots_status_check CHECK (status = ANY (ARRAY['active'::text, 'conflict'::text, 'allowed'::text, 'pending'::text, 'canceled'::text])),
    CONSTRAINT no_overlapping_slots EXCLUDE USING gist (slot_area(resource_id, starts_at, ends_at) WITH &&) WHERE (status = 'active'::text)
);
CREATE INDEX conflicts_by_time ON slots USING btree (ends_at) WHERE status = 'conflict'::text;
CREATE UNIQUE INDEX one_booking_per_slot ON slots USING btree (resource_id, starts_at) WHERE status = 'active'::text;
CREATE INDEX other_slots ON slots USING btree (resource_id, starts_at, meeting_id) WHERE status <> 'active'::text;
CREATE INDEX overlapping_slots ON slots USING gist (slot_area(resource_id, starts_at, ends_at)) WHERE status = ANY (ARRAY['conflict'::text, 'allowed'::text]);
CREATE INDEX requested_slots ON slots USING gist (slot_area(resource_id, starts_at, ends_at)) WHERE status = 'pending'::text;

CREATE TABLE source_accounts (
    source  text NOT NULL,
    account text NOT NULL,
    CONSTRAINT source_accounts_pkey PRIMARY KEY (source)
);

CREATE TABLE sources (
    name            text COLLATE "C" NOT NULL,
    provider        text NOT NULL,
    sealed          bytea NOT NULL,
    id              integer NOT NULL,
    added_at        timestamp with time zone NOT NULL,
    without_secrets jsonb,
    upgraded_digest bytea,
    CONSTRAINT sources_pkey PRIMARY KEY (name)
);
CREATE TRIGGER sealed BEFORE INSERT OR UPDATE OF sealed ON sources FOR EACH ROW EXECUTE FUNCTION refuse_old_key('sealed');

CREATE TABLE sync_budgets (
    source       text COLLATE "C" NOT NULL,
    stated_limit integer,
    paused_until timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
    newest_slot  bigint NOT NULL DEFAULT 0,
    calls        integer[] NOT NULL DEFAULT '{}'::integer[],
    CONSTRAINT sync_budgets_pkey PRIMARY KEY (source),
    CONSTRAINT sync_budgets_source_fkey FOREIGN KEY (source) REFERENCES sources(name) ON DELETE CASCADE
);

CREATE TABLE sync_hosts_apart (
    host integer NOT NULL,
    CONSTRAINT sync_hosts_apart_pkey PRIMARY KEY (host)
);

CREATE TABLE sync_notices (
    id        uuid NOT NULL,
    source    text COLLATE "C" NOT NULL,
    ref       text NOT NULL,
    kind      text NOT NULL,
    text      text NOT NULL,
    at        timestamp with time zone NOT NULL DEFAULT now(),
    dismissed boolean NOT NULL DEFAULT false,
    CONSTRAINT sync_notices_pkey PRIMARY KEY (id),
    CONSTRAINT sync_notices_source_fkey FOREIGN KEY (source) REFERENCES sources(name) ON DELETE CASCADE
);
CREATE INDEX sync_notices_open ON sync_notices USING btree (at) WHERE NOT dismissed;

CREATE TABLE sync_passes (
    source        text COLLATE "C" NOT NULL,
    span          text NOT NULL,
    import_from   timestamp with time zone,
    bookmark      jsonb,
    checked       integer NOT NULL DEFAULT 0,
    finished_at   timestamp with time zone,
    failures      integer NOT NULL DEFAULT 0,
    error         text NOT NULL DEFAULT ''::text,
    covered_until timestamp with time zone,
    restored_at   timestamp with time zone,
    CONSTRAINT sync_passes_pkey PRIMARY KEY (source, span),
    CONSTRAINT sync_passes_source_fkey FOREIGN KEY (source) REFERENCES sources(name) ON DELETE CASCADE
);

CREATE TABLE sync_refs (
    source     text COLLATE "C" NOT NULL,
    id         uuid NOT NULL,
    stamp      text NOT NULL DEFAULT ''::text,
    read_at    timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
    listed_at  timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
    absent_at  timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
    doubted_at timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
    awaited    boolean NOT NULL DEFAULT false,
    series     boolean NOT NULL DEFAULT false,
    delivered  boolean NOT NULL DEFAULT false,
    CONSTRAINT sync_refs_pkey PRIMARY KEY (source, id),
    CONSTRAINT sync_refs_source_fkey FOREIGN KEY (source) REFERENCES sources(name) ON DELETE CASCADE
);
CREATE INDEX sync_refs_delivered ON sync_refs USING btree (source) WHERE delivered;

CREATE TABLE sync_repairs (
    at     timestamp with time zone NOT NULL,
    source text COLLATE "C" NOT NULL,
    uri    text NOT NULL,
    text   text NOT NULL,
    CONSTRAINT sync_repairs_source_fkey FOREIGN KEY (source) REFERENCES sources(name) ON DELETE CASCADE
);
CREATE INDEX sync_repairs_by_time ON sync_repairs USING btree (at);

CREATE TABLE sync_sources (
    source         text COLLATE "C" NOT NULL,
    since          timestamp with time zone NOT NULL,
    credentials    bytea,
    identified_at  timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
    memo           text NOT NULL DEFAULT ''::text,
    reach          text NOT NULL DEFAULT ''::text,
    refusal        text NOT NULL DEFAULT ''::text,
    address        text NOT NULL DEFAULT ''::text,
    rotation       bigint NOT NULL DEFAULT 0,
    outage         text NOT NULL DEFAULT ''::text,
    repaired_at    timestamp with time zone,
    watch_error    text NOT NULL DEFAULT ''::text,
    host_addresses jsonb NOT NULL DEFAULT '{}'::jsonb,
    CONSTRAINT sync_sources_pkey PRIMARY KEY (source),
    CONSTRAINT sync_sources_source_fkey FOREIGN KEY (source) REFERENCES sources(name) ON DELETE CASCADE
);

CREATE TABLE time_off (
    id          bigint NOT NULL,
    made_at     timestamp with time zone NOT NULL,
    retired_at  timestamp with time zone,
    identity_id integer,
    room_id     integer,
    starts_at   timestamp with time zone NOT NULL,
    ends_at     timestamp with time zone NOT NULL,
    reason      text NOT NULL,
    CONSTRAINT time_off_pkey PRIMARY KEY (id, made_at),
    CONSTRAINT time_off_check CHECK (ends_at > starts_at)
);

CREATE TABLE timed_messages (
    destination integer NOT NULL,
    expires_at  timestamp with time zone NOT NULL,
    subject     text NOT NULL,
    CONSTRAINT timed_messages_pkey PRIMARY KEY (destination, expires_at, subject),
    CONSTRAINT timed_messages_destination_fkey FOREIGN KEY (destination) REFERENCES destinations(id) ON DELETE CASCADE
);

CREATE TABLE timers (
    destination  integer NOT NULL,
    lead_seconds bigint NOT NULL,
    since        timestamp with time zone NOT NULL,
    through      timestamp with time zone NOT NULL,
    CONSTRAINT timers_pkey PRIMARY KEY (destination, lead_seconds),
    CONSTRAINT timers_destination_fkey FOREIGN KEY (destination) REFERENCES destinations(id) ON DELETE CASCADE
);

CREATE TABLE unread_sources (
    source  text COLLATE "C" NOT NULL,
    problem text NOT NULL,
    since   timestamp with time zone NOT NULL DEFAULT now(),
    CONSTRAINT unread_sources_pkey PRIMARY KEY (source),
    CONSTRAINT unread_sources_source_fkey FOREIGN KEY (source) REFERENCES sources(name) ON DELETE CASCADE
);

CREATE TABLE used_sign_on_states (
    digest     bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT used_sign_on_states_pkey PRIMARY KEY (digest)
);

CREATE TABLE users (
    email           text NOT NULL,
    role            text NOT NULL,
    password_hash   text NOT NULL,
    created_at      timestamp with time zone NOT NULL DEFAULT now(),
    added_by        text NOT NULL DEFAULT ''::text,
    id              uuid NOT NULL DEFAULT gen_random_uuid(),
    identity_id     integer,
    agreed          text NOT NULL DEFAULT ''::text,
    sign_on_issuer  text,
    sign_on_subject text,
    has_signed_on   boolean NOT NULL DEFAULT false,
    CONSTRAINT users_pkey PRIMARY KEY (email),
    CONSTRAINT one_user_for_each_subject UNIQUE (sign_on_issuer, sign_on_subject),
    CONSTRAINT users_id_key UNIQUE (id),
    CONSTRAINT host_user_has_identity CHECK ((role = 'host'::text) = (identity_id IS NOT NULL)),
    CONSTRAINT subject_has_issuer CHECK ((sign_on_issuer IS NULL) = (sign_on_subject IS NULL)),
    CONSTRAINT users_role_check CHECK (role = ANY (ARRAY['host'::text, 'staff'::text, 'admin'::text]))
);

CREATE TABLE words_backlog (
    single     boolean NOT NULL DEFAULT true,
    "position" text NOT NULL DEFAULT ''::text,
    CONSTRAINT words_backlog_pkey PRIMARY KEY (single),
    CONSTRAINT words_backlog_single_check CHECK (single)
);

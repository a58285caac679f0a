// Written by `npm run generate`, from the Python package. Don't edit it.

export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /**
         * KitGuard
         * @description Fails with what to tell a model in place of running a tool, or puts on record that it may run.
         */
        KitGuard: {
            /** User Id */
            user_id: string;
            /** Scope */
            scope: string | null;
            /** Name */
            name: string;
            /** Arguments */
            arguments: {
                [key: string]: unknown;
            };
            /** Needs */
            needs: components["schemas"]["Need"][];
            /** Idempotency Key */
            idempotency_key: string;
        };
        /** KitMessage */
        KitMessage: {
            /** Text */
            text: string;
            /** Id */
            id: string;
            /**
             * Role
             * @default user
             * @enum {string}
             */
            role?: "user" | "assistant" | "tool";
            /**
             * Name
             * @default null
             */
            name?: string | null;
            /**
             * Inferred
             * @default false
             */
            inferred?: boolean;
        };
        /**
         * KitTool
         * @description Runs a model's call of a memory tool, and returns what to tell it, even of its own mistake.
         */
        KitTool: {
            /** User Id */
            user_id: string;
            /** Scope */
            scope: string | null;
            /** Name */
            name: string;
            /** Arguments */
            arguments: unknown;
            /** Source */
            source: string;
            /** Origin */
            origin: string;
            /** Idempotency Key */
            idempotency_key: string;
            /**
             * Shared
             * @default []
             */
            shared?: string[];
        };
        /**
         * KitTurn
         * @description Stores what was just said, and returns the memory block for the query.
         */
        KitTurn: {
            /** User Id */
            user_id: string;
            /** Scope */
            scope: string | null;
            /** Source */
            source: string;
            /** Said */
            said: components["schemas"]["KitMessage"][];
            /** Query */
            query: string | null;
            /**
             * Thread
             * @default null
             */
            thread?: string | null;
            /**
             * Capture
             * @default true
             */
            capture?: boolean | ("user" | "all");
            /**
             * Shared
             * @default []
             */
            shared?: string[];
            /**
             * Seen
             * @default []
             */
            seen?: string[];
        };
        /**
         * Need
         * @description A fact that must hold before a tool may run.
         */
        Need: {
            /** Subject */
            subject: string;
            /** Predicate */
            predicate: string;
            /**
             * Expect
             * @default null
             */
            expect?: unknown | null;
            /**
             * Absent
             * @default null
             */
            absent?: unknown;
            /**
             * Max Age
             * @default null
             */
            max_age?: string | null;
            /**
             * Settle
             * @default null
             */
            settle?: string | null;
            /**
             * Level
             * @default certify
             * @enum {string}
             */
            level?: "certify" | "advisory";
        };
        /**
         * AddRequest
         * @description Adds to a list. `item` says which entry ("warfarin") a value ("warfarin 5 mg") is about.
         */
        AddRequest: {
            subject: string;
            predicate: string;
            value: unknown;
            /** @default null */
            item?: unknown | null;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /** @default user */
            source?: string;
            /** @default direct */
            origin?: components["schemas"]["Origin"];
            /** @default null */
            said_at?: string | null;
            /** @default null */
            valid_from?: string | null;
            /** @default null */
            valid_to?: string | null;
            /** @default null */
            replaces?: unknown | null;
            /** @default 1 */
            confidence?: number;
            /** @default [] */
            cites?: string[];
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Answer
         * @description A model's answer to a question, with the facts that it used.
         */
        Answer: {
            text: string;
            facts: components["schemas"]["Fact"][];
            /** @default [] */
            notes: components["schemas"]["Note"][];
        };
        /**
         * ApiKey
         * @description A key to a server.
         */
        ApiKey: {
            name: string;
            role: components["schemas"]["Role"];
            tenant: string;
            users: string[] | null;
            sources: string[] | null;
            origins: components["schemas"]["Origin"][] | null;
            /** Format: date-time */
            created_at: string;
            /** @default false */
            revoked: boolean;
            /**
             * @description Given once, at creation. Only its hash is stored.
             * @default null
             */
            secret: string | null;
        };
        /**
         * ApproveRequest
         * @description Applies a held change with its group, or picks one side of a contest.
         */
        ApproveRequest: {
            id: string;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /** @default null */
            reason?: string | null;
            /** @default reviewer */
            source?: string;
            /**
             * @description The fact's `displaces` as you saw it. If that has changed since, the ruling is refused.
             * @default null
             */
            displaces?: unknown[] | null;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * AskRequest
         * @description Has the model answer a question from a recall.
         */
        AskRequest: {
            question: string;
            /**
             * @description Answer from what was known then.
             * @default null
             */
            as_of?: string | null;
            /** @default false */
            history?: boolean;
            /** @default null */
            valid_at?: string | null;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Belief
         * @description What holds in one slot.
         */
        Belief: {
            subject: string;
            predicate: string;
            status: components["schemas"]["Status"];
            /**
             * @description None unless exactly one value holds.
             * @default null
             */
            value: unknown;
            /** @description Without contested items. */
            values: unknown[];
            /** @description The facts behind `values`. */
            facts: components["schemas"]["Fact"][];
            candidates: components["schemas"]["Fact"][];
            pending: components["schemas"]["Fact"][];
            verdict: components["schemas"]["Verdict"];
        };
        /**
         * BriefRequest
         * @description Returns unread messages, oldest first, each with the slots and facts that a reader needs.
         */
        BriefRequest: {
            /** @default null */
            ids?: string[] | null;
            /** @default 100 */
            limit?: number;
            /**
             * @description Return the named messages even if they have been read.
             * @default false
             */
            again?: boolean;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Briefing
         * @description A stored message, with what a reader needs to read it.
         */
        Briefing: {
            id: string;
            message: components["schemas"]["Message"];
            slots: components["schemas"]["Slot-Output"][];
            related: components["schemas"]["Known"][];
            /** @description The sentences that the English rules take for statements, each with the facts that it may change. */
            statements: components["schemas"]["Leftover"][];
            /** @description The conversation's last few turns, oldest first. A long one is cut to its end. */
            earlier: components["schemas"]["EarlierTurn"][];
        };
        /**
         * Change
         * @description What became of one claim, ruling or rule.
         */
        Change: {
            outcome: components["schemas"]["Outcome"];
            id: string | null;
            reason: string;
            /** @default null */
            subject: string | null;
            /** @default null */
            predicate: string | null;
            /** @default null */
            value: unknown;
            /** @default null */
            op: ("set" | "add" | "retract") | null;
        };
        /**
         * ChangesRequest
         * @description Returns the next page of the change feed.
         */
        ChangesRequest: {
            /** @default 0 */
            after?: string | 0;
            /** @default null */
            subject?: string | null;
            /** @default null */
            predicate?: string | null;
            /** @default null */
            source?: string | null;
            /** @default null */
            outcome?: components["schemas"]["Outcome"][] | null;
            /** @default 1000 */
            limit?: number;
            /**
             * @description If there is nothing yet, how many seconds to wait for the next change.
             * @default 0
             */
            wait?: number;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * ChatMessage
         * @description One turn of a conversation. Only the role "user" is taken as the speaker's word.
         */
        ChatMessage: {
            role: string;
            content: string;
            /**
             * @description Who spoke.
             * @default null
             */
            name?: string | null;
            /**
             * @description This and the next two default to those of the call.
             * @default null
             */
            said_at?: string | null;
            /** @default null */
            thread?: string | null;
            /** @default null */
            metadata?: {
                [key: string]: unknown;
            } | null;
        };
        /**
         * CheckRequest
         * @description Says whether an action may rest on a slot.
         */
        CheckRequest: {
            subject: string;
            predicate: string;
            /**
             * @description Answer from what was known then.
             * @default null
             */
            as_of?: string | null;
            /** @default null */
            valid_at?: string | null;
            /** @default null */
            expect?: unknown | null;
            /**
             * @description Blocks if a value that holds names this, or is named in it: an allergy to the drug, say.
             * @default null
             */
            absent?: unknown | null;
            /** @default null */
            max_age?: string | null;
            /** @default null */
            settle?: string | null;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Checkpoint
         * @description The tips of a tenant's logs. Kept elsewhere, it exposes truncation, re-chaining and deletion.
         */
        Checkpoint: {
            /** @description The store's Ed25519 key, in hex. */
            public_key: string;
            signature: string;
            /** @description The id of the tenant's rule log. */
            tenant: string;
            /** Format: date-time */
            made_at: string;
            tips: {
                [key: string]: components["schemas"]["Tip"];
            };
        };
        /**
         * CheckpointRequest
         * @description Signs the tips of the tenant's logs. Keep the result somewhere else.
         */
        CheckpointRequest: Record<string, never>;
        /**
         * Claim
         * @description One statement about one slot.
         */
        Claim: {
            subject: string;
            predicate: string;
            /**
             * @description Only a retraction of the whole slot goes without.
             * @default null
             */
            value?: unknown | null;
            /**
             * @description By default "add" on a list or with an `item`, and "set" otherwise.
             * @default null
             */
            op?: ("set" | "add" | "retract") | null;
            /** @default null */
            item?: unknown | null;
            /** @default null */
            valid_from?: string | null;
            /** @default null */
            valid_to?: string | null;
            /** @default null */
            replaces?: unknown | null;
            /**
             * @description What it `replaces` was a mistake, and never held: that claim is undone, where a change would end it.
             * @default false
             */
            corrects?: boolean;
            /** @default 1 */
            confidence?: number;
            /** @default [] */
            cites?: string[];
            /** @default false */
            hedged?: boolean;
            /**
             * @description Claims of one write that share a group apply or wait as one.
             * @default null
             */
            group?: string | null;
            /**
             * @description For a claim read from a message: the words there that support it.
             * @default null
             */
            quote?: string | null;
            /**
             * @description This and the next two default to those of the write.
             * @default null
             */
            source?: string | null;
            /** @default null */
            origin?: components["schemas"]["Origin"] | null;
            /** @default null */
            said_at?: string | null;
            /**
             * @description Makes this one claim safe to send again, in any batch.
             * @default null
             */
            idempotency_key?: string | null;
            /**
             * @description Filled in by a client that has a `signer`.
             * @default null
             */
            signature?: string | null;
        };
        /**
         * CorrectRequest
         * @description Replaces or ends a value on a reviewer's own word. It's a ruling, so it waits at no gate.
         */
        CorrectRequest: {
            /** @description A fact that is current, contested or scheduled. */
            id: string;
            /** @default null */
            value?: unknown | null;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /**
             * @description End the value, and put none in its place.
             * @default false
             */
            end?: boolean;
            /** @default null */
            reason?: string | null;
            /** @default reviewer */
            source?: string;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * CreateKeyRequest
         * @description Makes an API key for the tenant. Its secret is returned this once.
         */
        CreateKeyRequest: {
            name: string;
            role: components["schemas"]["Role"];
            /** @default null */
            users?: string[] | null;
            /** @default null */
            sources?: string[] | null;
            /** @default null */
            origins?: components["schemas"]["Origin"][] | null;
        };
        /**
         * Decision
         * @description What an action rested on, as it stood then; or what a recall showed.
         */
        Decision: {
            id: string;
            /** @enum {string} */
            kind: "decision" | "recall";
            /** @description For a recall, its text. */
            summary: string;
            source: string;
            /** Format: date-time */
            recorded_at: string;
            facts: components["schemas"]["Fact"][];
        };
        /**
         * DecisionsRequest
         * @description Lists recorded decisions, or recorded recalls, oldest first.
         */
        DecisionsRequest: {
            /**
             * @description Answer from what was known then.
             * @default null
             */
            as_of?: string | null;
            /**
             * @default decision
             * @enum {string}
             */
            kind?: "decision" | "recall";
            /**
             * @description Only the last this many.
             * @default null
             */
            limit?: number | null;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * DeclareRequest
         * @description Declares slots for the tenant, or changes them.
         */
        DeclareRequest: {
            slots: components["schemas"]["Slot-Input"][];
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /**
             * @description Only add: leave alone any slot that is already declared.
             * @default false
             */
            keep_existing?: boolean;
        };
        /**
         * EarlierTurn
         * @description A turn that came before the one to read, in the same conversation.
         */
        EarlierTurn: {
            /** @enum {string} */
            role: "user" | "assistant" | "tool";
            text: string;
            /** @default null */
            speaker: string | null;
        };
        /**
         * EraseRequest
         * @description Removes for good a subject, a slot, a value or message by its id, a thread, old turns, or the user.
         */
        EraseRequest: {
            /** @default null */
            subject?: string | null;
            /** @default null */
            predicate?: string | null;
            /** @default null */
            id?: string | null;
            /** @default false */
            everything?: boolean;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /**
             * @description That conversation, and the facts that rest on it alone.
             * @default null
             */
            thread?: string | null;
            /**
             * @description The turns said before this. Facts stay, with their quotes.
             * @default null
             */
            before?: string | null;
            /**
             * @description Stays on the ledger and in the receipt, so leave the erased words out of it.
             * @default null
             */
            reason?: string | null;
            /** @default false */
            dry_run?: boolean;
            /**
             * @description With `everything`: False erases only this scope.
             * @default true
             */
            all_scopes?: boolean;
            /** @default admin */
            source?: string;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Erasure
         * @description A signed receipt for an erasure. Unless it's a dry run's, it holds no erased text.
         */
        Erasure: {
            /** @description The store's Ed25519 key, in hex. */
            public_key: string;
            signature: string;
            dry_run: boolean;
            /** Format: date-time */
            erased_at: string;
            reason: string | null;
            /** @description The ids of the claims that were removed. */
            facts: string[];
            /** @description How many messages, lessons and decisions lost words. */
            redacted: number;
            /** @description Where the erasure stands in each log that it touched. */
            tips: {
                [key: string]: components["schemas"]["Tip"];
            };
            out_of_reach: string[];
            /**
             * @description The ids of the sentences that have a short or common value, and were left. Erase any by its id.
             * @default []
             */
            unsure: string[];
            /**
             * @description In a dry run, every sentence that would go.
             * @default []
             */
            sentences: components["schemas"]["Excerpt"][];
            /**
             * @description In a dry run, those of `unsure`.
             * @default []
             */
            unsure_sentences: components["schemas"]["Excerpt"][];
        };
        /**
         * Event
         * @description One entry of the change feed.
         */
        Event: {
            cursor: string;
            /** Format: date-time */
            at: string;
            /**
             * @description "due" is a scheduled start or end that has taken effect.
             * @enum {string}
             */
            kind: "claim" | "ruling" | "due" | "erasure" | "rule";
            outcome: components["schemas"]["Outcome"];
            reason: string;
            /** @default null */
            id: string | null;
            /** @default null */
            subject: string | null;
            /** @default null */
            predicate: string | null;
            /** @default null */
            value: unknown;
            /** @default null */
            op: ("set" | "add" | "retract") | null;
            /** @default null */
            source: string | null;
        };
        /**
         * Excerpt
         * @description One sentence, tag or field of metadata.
         */
        Excerpt: {
            /** @description That of its entry. For a sentence of a message, a dot and its start follow. */
            id: string;
            text: string;
        };
        /**
         * ExportRequest
         * @description Streams a dump of the user in all scopes, or of the tenant, as JSON Lines.
         */
        ExportRequest: {
            /** @default false */
            all_users?: boolean;
            /**
             * @description Add each entry in clear, for a subject access request.
             * @default false
             */
            readable?: boolean;
            /**
             * @description Whom the memory is about.
             * @default null
             */
            user_id?: string | null;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Fact
         * @description One value of one slot, and where it stands. Repeats of a value count as one fact.
         */
        Fact: {
            id: string;
            subject: string;
            predicate: string;
            value: unknown;
            state: components["schemas"]["State"];
            verdict: components["schemas"]["Verdict"];
            source: string;
            origin: components["schemas"]["Origin"];
            /** Format: date-time */
            said_at: string;
            /** Format: date-time */
            recorded_at: string;
            valid_from: string | null;
            /** @default null */
            valid_to: string | null;
            /**
             * @description That of `valid_from`. None if no date was given, and it holds from when it was said.
             * @default null
             */
            precision: ("year" | "month" | "day" | "instant") | null;
            /**
             * @description The words that it was read from: those of `source`, at `said_at`.
             * @default null
             */
            evidence: string | null;
            /** @default null */
            ruled_by: string | null;
            /**
             * @description "retract" marks a proposal to end `value`, or the whole slot if that is None.
             * @default set
             * @enum {string}
             */
            op: "set" | "add" | "retract";
            /** @default null */
            item: unknown;
            /** @default 1 */
            confidence: number;
            /**
             * @description Its source's score now.
             * @default 0.5
             */
            trust: number;
            /** @default false */
            signed: boolean;
            /** @default [] */
            cites: string[];
            /**
             * @description Why it waits, or why it was quarantined or ruled on.
             * @default null
             */
            reason: string | null;
            /**
             * @description For a fact that waits or is contested: the values that approving it would end.
             * @default []
             */
            displaces: unknown[];
            /** @default null */
            group: string | null;
            user_id: string;
            /** @default null */
            scope: string | null;
            /**
             * @description Every statement, retraction and ruling behind it, oldest first. Only `history` fills this in.
             * @default []
             */
            events: components["schemas"]["FactEvent"][];
        };
        /**
         * FactEvent
         * @description One thing that was said or ruled about a fact, under its own author and date.
         */
        FactEvent: {
            /** @enum {string} */
            kind: "stated" | "retracted" | "proposed" | "approved" | "rejected" | "lapsed" | "corrected" | "undone";
            /** @description Of the claim that it made, or ruled on. */
            id: string;
            by: string;
            /**
             * Format: date-time
             * @description When it was said, or ruled.
             */
            at: string;
            /**
             * @description The claim's. It's another than the fact's where a rival was proposed and rejected.
             * @default null
             */
            value: unknown;
            /**
             * @description None for a ruling.
             * @default null
             */
            origin: components["schemas"]["Origin"] | null;
            /** @default null */
            evidence: string | null;
            /**
             * @description The id of the turn that `evidence` is from, while that is stored.
             * @default null
             */
            message: string | null;
            /** @default null */
            reason: string | null;
            /**
             * @description For "undone": what was taken back is the ruling on the claim, and not the claim.
             * @default false
             */
            of_ruling: boolean;
        };
        /**
         * FactsRequest
         * @description Lists facts in the order that they were recorded.
         */
        FactsRequest: {
            /**
             * @description Answer from what was known then.
             * @default null
             */
            as_of?: string | null;
            /** @default null */
            subject?: string | null;
            /** @default null */
            predicate?: string | null;
            /** @default null */
            source?: string | null;
            /**
             * @description One state, several, or "all".
             * @default [
             *       "current"
             *     ]
             */
            state?: (components["schemas"]["State"] | "all")[];
            /** @default null */
            min_confidence?: number | null;
            /** @default null */
            max_confidence?: number | null;
            /** @default null */
            min_trust?: number | null;
            /** @default null */
            max_trust?: number | null;
            /**
             * @description List every claim on its own, repeats and retractions too: all that was ever said.
             * @default false
             */
            repeats?: boolean;
            /** @default null */
            valid_at?: string | null;
            /** @default null */
            limit?: number | null;
            /**
             * @description The last id of the page before.
             * @default null
             */
            after?: string | null;
            /**
             * @description Mask secrets as recall does, for a list that a model will see.
             * @default false
             */
            masked?: boolean;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Feed
         * @description A page of the change feed. Pass `cursor` as `after` to go on.
         */
        Feed: {
            events: components["schemas"]["Event"][];
            cursor: string;
        };
        /**
         * Finding
         * @description Something in a space that deserves a look.
         */
        Finding: {
            /** @enum {string} */
            kind: "contested" | "stale" | "unsupported" | "low_confidence" | "unread" | "overdue" | "look_alike" | "loop";
            summary: string;
            suggestion: string;
            /** @default [] */
            facts: components["schemas"]["Fact"][];
            /** @default [] */
            notes: components["schemas"]["Note"][];
        };
        /**
         * GetRequest
         * @description Returns what holds in a slot.
         */
        GetRequest: {
            subject: string;
            predicate: string;
            /**
             * @description Answer from what was known then.
             * @default null
             */
            as_of?: string | null;
            /** @default null */
            valid_at?: string | null;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * HistoryRequest
         * @description Lists the values that a slot, or each of a subject's slots, has had, oldest first.
         */
        HistoryRequest: {
            subject: string;
            /** @default null */
            predicate?: string | null;
            /**
             * @description Answer from what was known then.
             * @default null
             */
            as_of?: string | null;
            /**
             * @description Mask secrets as recall does, for a history that a model will see.
             * @default false
             */
            masked?: boolean;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * InspectRequest
         * @description Finds what deserves a look. It never writes.
         */
        InspectRequest: {
            /**
             * @description Answer from what was known then.
             * @default null
             */
            as_of?: string | null;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Known
         * @description A value that holds, or is contested.
         */
        Known: {
            id: string;
            subject: string;
            predicate: string;
            value: unknown;
            item: unknown;
            many: boolean;
            /** @description The words that it was read from. */
            evidence: string | null;
            /**
             * @description When it was last stated.
             * @default null
             */
            said_at: string | null;
            /**
             * @description 1 if the speaker's previous turn stated it. None unless one of this conversation's last few did.
             * @default null
             */
            turns_ago: number | null;
            /**
             * @description The value that it replaced, if any.
             * @default null
             */
            previous: unknown;
        };
        /**
         * Leftover
         * @description Words of a message that may state something, but gave no claim. They may put facts in doubt.
         */
        Leftover: {
            quote: string;
            /**
             * @description The ids of stored facts that it may change. Their verdicts drop until they are restated.
             * @default []
             */
            about?: string[];
        };
        /**
         * Level
         * @description How far an action may rest on a fact, from best to worst.
         * @enum {string}
         */
        Level: "certify" | "advisory" | "warn" | "block";
        /**
         * ListKeysRequest
         * @description Lists the tenant's API keys, without their secrets.
         */
        ListKeysRequest: Record<string, never>;
        /**
         * Message
         * @description A message to read.
         */
        Message: {
            text: string;
            speaker: string;
            /** Format: date-time */
            said_at: string;
            /**
             * @description What the same speaker said before it in this conversation, for pronouns and corrections.
             * @default null
             */
            previous: string | null;
            /**
             * @description The assistant's turn just before it, which it may answer.
             * @default null
             */
            assistant: string | null;
            /**
             * @description One of the speaker's last few turns began a role-play, and none has ended it.
             * @default false
             */
            in_role_play: boolean;
        };
        /**
         * MessagesRequest
         * @description Lists stored turns, oldest first, each with the changes that it made.
         */
        MessagesRequest: {
            /**
             * @description Only this conversation's turns.
             * @default null
             */
            thread?: string | null;
            /**
             * @description Answer from what was known then.
             * @default null
             */
            as_of?: string | null;
            /**
             * @description Only turns said at or after this.
             * @default null
             */
            since?: string | null;
            /**
             * @description Only turns said before this.
             * @default null
             */
            until?: string | null;
            /**
             * @description Only turns whose metadata has these keys with these values.
             * @default null
             */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /**
             * @description The last id of the page before.
             * @default null
             */
            after?: string | null;
            /** @default 1000 */
            limit?: number | null;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Note
         * @description A turn of a conversation, or an observation. It is not a fact.
         */
        Note: {
            id: string;
            /** @description Whole, unless it is `partial`. */
            text: string;
            /** Format: date-time */
            said_at: string;
            /**
             * @description It may be out of date: a later turn overtakes it, or it may name a value that has changed since.
             * @default false
             */
            earlier: boolean;
            source: string;
            origin: components["schemas"]["Origin"];
            /**
             * @default message
             * @enum {string}
             */
            kind: "message" | "attempt" | "observation";
            /** @default [] */
            tags: string[];
            /** @default false */
            failed: boolean;
            /**
             * @description The ids of the facts that it may change.
             * @default []
             */
            about: string[];
            /**
             * @default user
             * @enum {string}
             */
            role: "user" | "assistant" | "tool";
            /** @default null */
            speaker: string | null;
            /** @default null */
            thread: string | null;
            /** @default {} */
            metadata: {
                [key: string]: unknown;
            };
            /**
             * @description Some of the turn is left out, for its length or because it states a retired value.
             * @default false
             */
            partial: boolean;
            /**
             * @description A standing preference, which every recall shows.
             * @default false
             */
            standing: boolean;
            /**
             * @description Whose memory it is in.
             * @default null
             */
            user_id: string | null;
        };
        /**
         * ObserveRequest
         * @description Records an attempt or an observation in working memory. No claim is read from it.
         */
        ObserveRequest: {
            text: string;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /** @default user */
            source?: string;
            /** @default direct */
            origin?: components["schemas"]["Origin"];
            /** @default null */
            said_at?: string | null;
            /**
             * @default observation
             * @enum {string}
             */
            kind?: "attempt" | "observation";
            /** @default [] */
            tags?: string[];
            /** @default false */
            failed?: boolean;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Origin
         * @description How a claim reached Troth. The host or the adapter sets it, never a model.
         * @enum {string}
         */
        Origin: "direct" | "inferred" | "retrieved" | "recalled";
        /**
         * Outcome
         * @description What a write did.
         * @enum {string}
         */
        Outcome: "added" | "superseded" | "retracted" | "contested" | "scheduled" | "backfilled" | "unchanged" | "pending" | "quarantined" | "ignored" | "rejected" | "lapsed" | "expired" | "archived" | "erased" | "undone";
        /**
         * PendingRequest
         * @description Lists held changes and contested values, oldest first.
         */
        PendingRequest: {
            /** @default false */
            all_users?: boolean;
            /**
             * @description Answer from what was known then.
             * @default null
             */
            as_of?: string | null;
            /**
             * @description Whom the memory is about.
             * @default null
             */
            user_id?: string | null;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Policy
         * @description What a tenant accepts at all. Names in the lists may be globs, and a denial wins.
         */
        Policy: {
            /** @default null */
            allow_subjects?: string[] | null;
            /** @default [] */
            deny_subjects?: string[];
            /** @default null */
            allow_predicates?: string[] | null;
            /** @default [] */
            deny_predicates?: string[];
            /** @default null */
            max_value_bytes?: number | null;
            /**
             * @description What a source trusted under this says is quarantined. An unrated source has 0.5.
             * @default 0.3
             */
            trust_floor?: number;
            /**
             * @description A person approves every change to a slot that has any gate.
             * @default false
             */
            approve_gated?: boolean;
            /**
             * @description Keep the text of each recall on the ledger; `decisions(kind="recall")` lists them.
             * @default false
             */
            record_recalls?: boolean;
            /**
             * @description Turns are erased this long after they were said. Facts stay, with their quotes.
             * @default null
             */
            keep_messages?: string | null;
            /**
             * @description Credentials and card or identity numbers in a turn: masked in recall, never stored, or left alone.
             * @default mask
             * @enum {string}
             */
            secrets?: "mask" | "drop" | "keep";
        };
        /**
         * Problem
         * @description The first bad entry of one log.
         */
        Problem: {
            /** @enum {string} */
            kind: "missing_entry" | "altered_header" | "altered_body" | "broken_chain" | "bad_signature" | "unexplained_blank" | "incomplete_commit" | "bad_author_signature" | "altered_directory" | "missing_space" | "truncated" | "rewritten";
            log: string;
            position: number | null;
            detail: string;
            /** @default null */
            user_id: string | null;
            /** @default null */
            scope: string | null;
        };
        /**
         * PruneRequest
         * @description Archives dead ends and keeps the lesson, in one commit. Gates apply.
         */
        PruneRequest: {
            /** @default [] */
            ids?: string[];
            /** @default null */
            lesson?: string | null;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /** @default user */
            source?: string;
            /** @default direct */
            origin?: components["schemas"]["Origin"];
            /** @default null */
            said_at?: string | null;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Reading
         * @description All that a reader made of one message. Questions and small talk are in neither list.
         */
        Reading: {
            /** @default [] */
            claims?: components["schemas"]["Claim"][];
            /** @default [] */
            leftovers?: components["schemas"]["Leftover"][];
        };
        /**
         * Recall
         * @description What memory holds for a query. `text` is made for a prompt, and is empty if nothing is known.
         */
        Recall: {
            facts: components["schemas"]["Fact"][];
            notes: components["schemas"]["Note"][];
            text: string;
            /**
             * @description Retired values, only on request.
             * @default []
             */
            history: components["schemas"]["Fact"][];
            /** @default [] */
            warnings: string[];
        };
        /**
         * RecallRequest
         * @description Returns the facts and turns for a query, and their text for a prompt. It calls no chat model.
         */
        RecallRequest: {
            /** @default  */
            query?: string;
            /**
             * @description Answer from what was known then.
             * @default null
             */
            as_of?: string | null;
            /**
             * @description Only this conversation's turns.
             * @default null
             */
            thread?: string | null;
            /**
             * @description Only turns said at or after this.
             * @default null
             */
            since?: string | null;
            /**
             * @description Only turns said before this.
             * @default null
             */
            until?: string | null;
            /**
             * @description Only turns whose metadata has these keys with these values.
             * @default null
             */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /** @default null */
            subject?: string | null;
            /**
             * @description At most this many facts and notes, besides those that are always shown.
             * @default null
             */
            limit?: number | null;
            /**
             * @description About how many tokens the text may take.
             * @default 800
             */
            budget?: number;
            /** @default false */
            history?: boolean;
            /** @default null */
            valid_at?: string | null;
            /**
             * @description Other users in the tenant whose memories are recalled too, within the same budget.
             * @default []
             */
            shared?: string[];
            /**
             * @description The messages that the model's request holds already, oldest first. They aren't shown again.
             * @default []
             */
            seen?: string[];
            /**
             * @description Show only what bears on the query, as a search does, even if the whole memory would fit.
             * @default false
             */
            only_matches?: boolean;
            /**
             * @description If false, a backlog is embedded in the background, and is ranked by words until then.
             * @default true
             */
            wait_for_embedding?: boolean;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Receipt
         * @description What a write did. It is durable by the time this is returned.
         */
        Receipt: {
            changes: components["schemas"]["Change"][];
            /**
             * @description The ids of the user's messages that it stored.
             * @default []
             */
            messages: string[];
            /**
             * @description Every turn that it stored, the assistant's too.
             * @default []
             */
            turns: components["schemas"]["TurnReceipt"][];
            /**
             * @description When it was first written: a retry under the same idempotency key keeps this.
             * @default null
             */
            recorded_at: string | null;
            /**
             * @description After `prune`: about how much shorter a full recall is, at four characters a token.
             * @default 0
             */
            tokens_saved: number;
            /** @description That of the first change. None for a message that gave no claim. */
            readonly outcome: components["schemas"]["Outcome"] | null;
        };
        /**
         * RecordDecisionRequest
         * @description Records what an action rested on, as it stands now.
         */
        RecordDecisionRequest: {
            summary: string;
            /** @default [] */
            ids?: string[];
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /** @default user */
            source?: string;
            /** @default direct */
            origin?: components["schemas"]["Origin"];
            /** @default null */
            said_at?: string | null;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * RegisterSignerRequest
         * @description Has a source sign all that it says from now on. A second call rotates its key.
         */
        RegisterSignerRequest: {
            source: string;
            public_key: string;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
        };
        /**
         * Rehearsal
         * @description A dry run of `remember`, as far as it has been read.
         */
        Rehearsal: {
            receipt: components["schemas"]["Receipt"];
            /** @description The first turn that has no reading yet. */
            next: components["schemas"]["Briefing"] | null;
        };
        /**
         * RehearseRequest
         * @description A dry run of `remember` for a client that has its own reader. It asks for one reading at a time.
         */
        RehearseRequest: {
            text: string | components["schemas"]["ChatMessage"][];
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /** @default user */
            source?: string;
            /** @default direct */
            origin?: components["schemas"]["Origin"];
            /** @default null */
            said_at?: string | null;
            /**
             * @description The conversation that it belongs to.
             * @default null
             */
            thread?: string | null;
            /**
             * @description A JSON object of your own, of up to 8 KiB, to filter by later.
             * @default null
             */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /**
             * @description Of a list, True stores user and assistant turns, "user" only the user's, and "all" tool turns too.
             * @default true
             * @enum {unknown}
             */
            capture?: true | "user" | "all";
            /**
             * @description Say what would happen, and store nothing.
             * @default false
             */
            dry_run?: boolean;
            /**
             * @description Your own reading of the message, in place of a reader's.
             * @default null
             */
            claims?: components["schemas"]["Claim"][] | null;
            /**
             * @description False only stores it. It gives no fact until `reread` gets to it.
             * @default true
             */
            read?: boolean;
            /** @default null */
            signature?: string | null;
            /**
             * @description Those of the user's first turns, in order.
             * @default []
             */
            readings?: components["schemas"]["Reading"][];
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * RejectRequest
         * @description Turns down a held change with its group, or one side of a contest.
         */
        RejectRequest: {
            id: string;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /** @default null */
            reason?: string | null;
            /** @default reviewer */
            source?: string;
            /**
             * @description The fact's `displaces` as you saw it. If that has changed since, the ruling is refused.
             * @default null
             */
            displaces?: unknown[] | null;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * RememberRequest
         * @description Stores a message, or a list of chat messages, whole, and reads facts from what the user said.
         */
        RememberRequest: {
            text: string | components["schemas"]["ChatMessage"][];
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /** @default user */
            source?: string;
            /** @default direct */
            origin?: components["schemas"]["Origin"];
            /** @default null */
            said_at?: string | null;
            /**
             * @description The conversation that it belongs to.
             * @default null
             */
            thread?: string | null;
            /**
             * @description A JSON object of your own, of up to 8 KiB, to filter by later.
             * @default null
             */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /**
             * @description Of a list, True stores user and assistant turns, "user" only the user's, and "all" tool turns too.
             * @default true
             * @enum {unknown}
             */
            capture?: true | "user" | "all";
            /**
             * @description Say what would happen, and store nothing.
             * @default false
             */
            dry_run?: boolean;
            /**
             * @description Your own reading of the message, in place of a reader's.
             * @default null
             */
            claims?: components["schemas"]["Claim"][] | null;
            /**
             * @description False only stores it. It gives no fact until `reread` gets to it.
             * @default true
             */
            read?: boolean;
            /** @default null */
            signature?: string | null;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Repair
         * @description What became of a damaged log. The tenant's rule log records it.
         */
        Repair: {
            log: string;
            user_id: string | null;
            scope: string | null;
            /** @description How many entries it still has. */
            kept: number;
            /** @description How many couldn't be kept. If any, the user's facts are in doubt until they are stated again. */
            lost: number;
        };
        /**
         * RereadRequest
         * @description Runs unread messages through the current reader.
         */
        RereadRequest: {
            /**
             * @description By default, all that are unread.
             * @default null
             */
            ids?: string[] | null;
            /**
             * @description Read a named message even if it has been read, say now with a better model.
             * @default true
             */
            again?: boolean;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Restored
         * @description What a restore brought back.
         */
        Restored: {
            spaces: number;
            entries: number;
            /**
             * @description After a restore in place.
             * @default []
             */
            repairs: components["schemas"]["Repair"][];
        };
        /**
         * RetractRequest
         * @description Ends one value or item, or the whole slot, and nothing else.
         */
        RetractRequest: {
            subject: string;
            predicate: string;
            /** @default null */
            value?: unknown | null;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /** @default user */
            source?: string;
            /** @default direct */
            origin?: components["schemas"]["Origin"];
            /** @default null */
            said_at?: string | null;
            /** @default null */
            valid_from?: string | null;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * RevokeKeyRequest
         * @description Revokes an API key at once, on every server.
         */
        RevokeKeyRequest: {
            name: string;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
        };
        /**
         * RevokeSignerRequest
         * @description Revokes a source's key. What it says is quarantined until it has a new one.
         */
        RevokeSignerRequest: {
            source: string;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
        };
        /**
         * Role
         * @description What an API key is for.
         * @enum {string}
         */
        Role: "admin" | "reviewer" | "agent" | "reader" | "auditor";
        /**
         * Rollback
         * @description Commits that a process had seen, and that the store no longer has, as after a failover or a restore.
         */
        Rollback: {
            log: string;
            /** @description None for the tenant's rules. */
            user_id: string | null;
            scope: string | null;
            /** @description This and `last` are the positions of the entries that are gone. */
            first: number;
            last: number;
            commits: number;
            /**
             * Format: date-time
             * @description This and `until` are when they were written.
             */
            since: string;
            /** Format: date-time */
            until: string;
            /** @description The ids that their receipts gave, up to 1,000. New entries get the same ids again. */
            ids: string[];
        };
        /**
         * Rules
         * @description A tenant's rules as they stand.
         */
        Rules: {
            slots: components["schemas"]["Slot-Output"][];
            /** @description Source, then predicate or "*", then score. */
            trust: {
                [key: string]: {
                    [key: string]: number;
                };
            };
            policy: components["schemas"]["Policy"];
            /** @description Each source that must sign, with its public key; None once that is revoked. */
            signers: {
                [key: string]: string | null;
            };
        };
        /**
         * RulesRequest
         * @description Returns the tenant's slots, trust scores, policy and signing sources.
         */
        RulesRequest: {
            /**
             * @description Answer from what was known then.
             * @default null
             */
            as_of?: string | null;
        };
        /**
         * SalvageRequest
         * @description Keeps the intact entries of a damaged log, and drops the rest for good.
         */
        SalvageRequest: {
            /** @description As `verify` names it. */
            log: string;
            /** @default null */
            reason?: string | null;
            /**
             * @description Say what would be kept, and change nothing.
             * @default false
             */
            dry_run?: boolean;
            /** @default admin */
            source?: string;
        };
        /**
         * SetPolicyRequest
         * @description Replaces the tenant's policy.
         */
        SetPolicyRequest: {
            policy: components["schemas"]["Policy"];
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
        };
        /**
         * SetRequest
         * @description Gives a slot one value.
         */
        SetRequest: {
            subject: string;
            predicate: string;
            value: unknown;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /** @default user */
            source?: string;
            /** @default direct */
            origin?: components["schemas"]["Origin"];
            /** @default null */
            said_at?: string | null;
            /** @default null */
            valid_from?: string | null;
            /** @default null */
            valid_to?: string | null;
            /** @default null */
            replaces?: unknown | null;
            /** @default 1 */
            confidence?: number;
            /** @default [] */
            cites?: string[];
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * Slot
         * @description How one predicate behaves, for every subject.
         */
        "Slot-Input": {
            predicate: string;
            /**
             * @description A list of items, such as allergies, and not one value.
             * @default false
             */
            many?: boolean;
            /** @default [] */
            aliases?: string[];
            /** @default  */
            description?: string;
            /**
             * @description Phrases that tell a reader that a sentence is about this slot, such as "live in".
             * @default []
             */
            cues?: string[];
            /**
             * @description Known values, or a mapping from each to its other names. Other values are accepted too.
             * @default []
             */
            values?: {
                [key: string]: string[];
            } | string[];
            /**
             * @description In every recall, whatever the query and the budget.
             * @default false
             */
            critical?: boolean;
            /**
             * @description The only sources that may write it. Empty means any.
             * @default []
             */
            sources?: string[];
            /** @default null */
            max_age?: string | null;
            /**
             * @description How long a new value is too fresh to act on.
             * @default null
             */
            settle?: string | null;
            /**
             * @description Groups of which one item may hold. Gate "unclear" enforces them.
             * @default []
             */
            exclusive?: string[][];
            /**
             * @default auto
             * @enum {string}
             */
            conflict?: "auto" | "latest" | "contest";
            /** @default null */
            gate?: ("unclear" | "removal" | "always") | null;
        };
        /**
         * Slot
         * @description How one predicate behaves, for every subject.
         */
        "Slot-Output": {
            predicate: string;
            /**
             * @description A list of items, such as allergies, and not one value.
             * @default false
             */
            many?: boolean;
            /** @default [] */
            aliases?: string[];
            /** @default  */
            description?: string;
            /**
             * @description Phrases that tell a reader that a sentence is about this slot, such as "live in".
             * @default []
             */
            cues?: string[];
            /**
             * @description Known values, or a mapping from each to its other names. Other values are accepted too.
             * @default []
             */
            values?: {
                [key: string]: string[];
            } | string[];
            /**
             * @description In every recall, whatever the query and the budget.
             * @default false
             */
            critical?: boolean;
            /**
             * @description The only sources that may write it. Empty means any.
             * @default []
             */
            sources?: string[];
            /** @default null */
            max_age?: string | null;
            /**
             * @description How long a new value is too fresh to act on.
             * @default null
             */
            settle?: string | null;
            /**
             * @description Groups of which one item may hold. Gate "unclear" enforces them.
             * @default []
             */
            exclusive?: string[][];
            /**
             * @default auto
             * @enum {string}
             */
            conflict?: "auto" | "latest" | "contest";
            /** @default null */
            gate?: ("unclear" | "removal" | "always") | null;
        };
        /**
         * State
         * @description Where a fact stands.
         * @enum {string}
         */
        State: "current" | "contested" | "scheduled" | "pending" | "quarantined" | "superseded" | "retracted" | "expired" | "rejected" | "lapsed" | "archived" | "undone";
        /**
         * Status
         * @description What is known of a slot.
         * @enum {string}
         */
        Status: "current" | "contested" | "unknown";
        /**
         * StoredMessage
         * @description One turn of a conversation, whole.
         */
        StoredMessage: {
            id: string;
            /** @enum {string} */
            role: "user" | "assistant" | "tool";
            source: string;
            origin: components["schemas"]["Origin"];
            /**
             * @description The name on the turn.
             * @default null
             */
            speaker: string | null;
            text: string;
            /**
             * Format: date-time
             * @description With the UTC offset that it was given in.
             */
            said_at: string;
            /** @default null */
            thread: string | null;
            metadata: {
                [key: string]: unknown;
            };
            /** @description False while it waits for a reader. */
            read: boolean;
            /** @default false */
            undone: boolean;
            changes: components["schemas"]["Change"][];
            /**
             * @description Why it gave no fact, if it gave none.
             * @default null
             */
            reason: string | null;
        };
        /**
         * SubmitRequest
         * @description Reconciles a reading of a stored message. A message that is already read returns its receipt.
         */
        SubmitRequest: {
            id: string;
            reading: components["schemas"]["Reading"];
            /**
             * @description Reconcile it even if the message has been read.
             * @default false
             */
            again?: boolean;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /** Tip */
        Tip: {
            position: number;
            hash: string;
        };
        /**
         * TrustRequest
         * @description Scores a source from -1 to 1, for one predicate or for all.
         */
        TrustRequest: {
            source: string;
            score: number;
            /** @default null */
            predicate?: string | null;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
        };
        /**
         * TurnReceipt
         * @description What became of one turn that `remember` stored.
         */
        TurnReceipt: {
            /** @description None in a dry run. */
            id: string | null;
            /** @enum {string} */
            role: "user" | "assistant" | "tool";
            /**
             * @description Why it gave no fact, if it gave none.
             * @default null
             */
            reason: string | null;
        };
        /**
         * UndoRequest
         * @description Takes back a message, a fact or a ruling as a mistake, so that what held before it holds again.
         */
        UndoRequest: {
            /** @description For a fact that was approved or rejected, the ruling is taken back and the fact waits again. */
            id: string;
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /** @default null */
            reason?: string | null;
            /** @default reviewer */
            source?: string;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /**
         * UsersRequest
         * @description Lists who has a memory here.
         */
        UsersRequest: {
            /**
             * @description Answer from what was known then.
             * @default null
             */
            as_of?: string | null;
        };
        /**
         * Verdict
         * @description Whether an action may rest on something: the worst signal, with all the reasons.
         */
        Verdict: {
            level: components["schemas"]["Level"];
            /** @default [] */
            reasons: string[];
            readonly allowed: boolean;
        };
        /**
         * Verification
         * @description The result of checking every entry.
         */
        Verification: {
            ok: boolean;
            logs: number;
            entries: number;
            problems: components["schemas"]["Problem"][];
            /**
             * @description What the answering process has seen the store lose. What is left is sound, so `ok` ignores these.
             * @default []
             */
            rollbacks: components["schemas"]["Rollback"][];
        };
        /**
         * VerifyRequest
         * @description Checks every entry of the tenant's logs, and that they still hold a checkpoint.
         */
        VerifyRequest: {
            /** @default null */
            checkpoint?: components["schemas"]["Checkpoint"] | null;
        };
        /**
         * WriteRequest
         * @description Reconciles many claims in one atomic commit.
         */
        WriteRequest: {
            claims: components["schemas"]["Claim"][];
            /**
             * @description The same request again returns the first receipt; another one under this key is an error.
             * @default null
             */
            idempotency_key?: string | null;
            /** @default user */
            source?: string;
            /** @default direct */
            origin?: components["schemas"]["Origin"];
            /** @default null */
            said_at?: string | null;
            /**
             * @description Say what would happen, and store nothing.
             * @default false
             */
            dry_run?: boolean;
            /** @description Whom the memory is about. */
            user_id: string;
            /**
             * @description Keeps this memory apart from the same user's others.
             * @default null
             */
            scope?: string | null;
        };
        /** @description An error, as RFC 9457 problem details. */
        ProblemDetails: {
            type: string;
            title: string;
            status: number;
            /** @description The cause, and what to do next. */
            detail: string;
            /** @enum {string} */
            error: "Conflict" | "Denied" | "InvalidInput" | "LedgerDamaged" | "LimitExceeded" | "MissingUser" | "NotFound" | "ReaderError" | "StoreError" | "TrothError" | "Unauthenticated" | "Unavailable" | "WrongKey";
            /** @description Finds this request in the server's log. */
            request_id: string;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;

export type Schemas = components["schemas"];

"""Which of each framework's tests to run, and why those that fail do."""

from typing import NamedTuple


class Suite(NamedTuple):
    distribution: str
    files: tuple[str, ...]
    known: dict[str, str]
    """For each reason, the names of the tests that fail for it."""
    environment: str = ".venv"


SUITES = {
    "langgraph": Suite(
        "langgraph-checkpoint",
        ("tests/test_store.py",),
        {
            "reads the stock store's index_config": """
            test_vector_store_initialization
        """,
        },
    ),
    "openai-agents": Suite(
        "openai-agents",
        ("tests/memory/test_session.py", "tests/memory/test_session_limit.py"),
        {
            "reaches for SQLiteSession's private connections or locks": """
            test_sqlite_session_close_closes_worker_thread_connections
            test_sqlite_session_close_retries_quarantined_connection
            test_sqlite_session_closes_retired_connections_before_the_next_allocation
            test_sqlite_session_failed_clear_session_rolls_back
            test_sqlite_session_failed_pop_item_releases_write_lock
            test_sqlite_session_file_lock_is_shared_across_instances
            test_sqlite_session_get_items_limit_skips_corrupt_newest_rows
            test_sqlite_session_get_items_session_settings_limit_skips_corrupt_rows
            test_sqlite_session_keeps_connections_of_live_worker_threads
            test_sqlite_session_late_serialization_failure_rolls_back
            test_sqlite_session_pop_item_preserves_falsey_non_null_rows
            test_sqlite_session_pop_item_returns_none_after_dropping_only_corrupt_rows
            test_sqlite_session_pop_item_skips_corrupt_most_recent
            test_sqlite_session_pop_item_skips_middle_null_row
            test_sqlite_session_post_commit_cancellation_propagates_after_known_outcome
            test_sqlite_session_reaps_connections_from_exited_worker_threads
            test_sqlite_session_rollback_failure_evicts_connection
        """,
        },
    ),
    "autogen": Suite(
        "autogen-core",
        ("tests/test_memory.py",),
        {
            "expects ListMemory's own class name": """
            test_memory_component_dump_config_to_base_model
        """,
            "expects each item back as it was added": """
            test_list_memory_add_and_query
            test_list_memory_update_context
        """,
            "stores bytes": """
            test_list_memory_content_types
        """,
        },
    ),
    "crewai": Suite(
        "crewai",
        ("tests/memory/test_unified_memory.py", "tests/memory/test_memory_root_scope.py"),
        {
            "uses the stock memory's vector store, or another private attribute": """
            test_memory_forget
            test_memory_scope_slice
            test_composite_score_reranks_results
            test_remember_survives_llm_failure
            test_intra_batch_dedup_drops_near_identical
            test_intra_batch_dedup_keeps_merely_similar
            test_batch_consolidation_deduplicates_against_storage
            test_parallel_find_similar_runs_all_searches
            test_reset_all_blocks_new_save_submission_until_reset_completes
            test_close_drains_and_shuts_down
            test_private_record_still_visible_to_its_source_and_when_included
        """,
            "expects CrewAI's own model or embedder to analyse a memory": """
            test_memory_analysis_llm_is_isolated_from_streaming_agent_llm
            test_memory_without_an_llm_analyses_with_gpt_6_luna
            test_memory_extract_memories_returns_list_from_llm
            test_batch_embed_single_call
            test_single_remember_uses_batch_flow
            test_parallel_analyze_runs_concurrent_calls
            test_memory_root_scope_with_llm_inferred_scope
            test_encoding_flow_llm_path_with_root_scope
        """,
            "expects a recall to note its time on the record": """
            test_recall_does_not_refresh_access_time_when_read_only
        """,
            "edits a record in place": """
            test_update_is_noop_when_read_only
            test_update_still_writes_when_not_read_only
        """,
            "expects remember_many to return before it has stored": """
            test_remember_many_returns_immediately
        """,
        },
        ".venv-crewai",
    ),
}

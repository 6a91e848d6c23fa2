<?php

declare(strict_types=1);

namespace Haricot;

/** A job's own rule for retries. What is null is left to the tube. */
final class RetryRule
{
    /**
     * @param ?string $backoff Such as "steps:10,30,60" or "exponential:10"
     * @param ?int $jitter In percent
     */
    public function __construct(
        public readonly ?int $maxAttempts = null,
        public readonly ?string $backoff = null,
        public readonly ?int $jitter = null,
    ) {
    }

    /**
     * @internal
     * @return array<string, int|string|null>
     */
    public function options(): array
    {
        return ['max-attempts' => $this->maxAttempts, 'backoff' => $this->backoff, 'jitter' => $this->jitter];
    }
}

<?php

declare(strict_types=1);

namespace Haricot;

use Haricot\Result\KeptKey;
use Haricot\Result\Page;
use Haricot\Result\Put;
use Haricot\Wire\Request;
use Haricot\Wire\Server;

/** The keys that `key-ttl` keeps after their jobs. `Client::keptKeys()` gives it, and its rules apply. */
final class KeptKeys
{
    /** @internal */
    public function __construct(private readonly Server $server)
    {
    }

    /** @return Page<KeptKey> */
    public function list(string $tubes, ?string $after = null, ?int $limit = null): Page
    {
        $request = new Request('list-keys', [$tubes], Request::options(['after' => $after, 'limit' => $limit]));
        return Page::of($this->server->call($request)->document(), 'keys', fn ($entry) => new KeptKey($entry));
    }

    /** Takes a key for `$ttl` seconds, under an id that no job has. One that is taken stays as it is. */
    public function keep(string $tube, string $key, float $ttl): Put
    {
        $request = new Request('keep-key', [$tube], Request::options(['key' => $key, 'ttl' => $ttl]));
        return Put::of($this->server->call($request));
    }

    /** Gives false if the key is not a kept one. A live job's key stays taken. */
    public function free(string $tube, string $key): bool
    {
        return $this->server->call(new Request('free-key', [$tube], Request::options(['key' => $key])))->is('DELETED');
    }
}

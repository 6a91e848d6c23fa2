<?php

declare(strict_types=1);

namespace App;

use Illuminate\Queue\Failed\NullFailedJobProvider;

/** Laravel's table `failed_jobs`, as a file for each row, so that `queue:retry` needs no database. */
final class FailedJobFiles extends NullFailedJobProvider
{
    public function __construct(private string $folder)
    {
    }

    public function log($connection, $queue, $payload, $exception): string
    {
        $id = json_decode($payload)->uuid;
        file_put_contents("$this->folder/$id", json_encode(compact('id', 'connection', 'queue', 'payload')));
        return $id;
    }

    public function all(): array
    {
        return array_map(fn ($path) => $this->find(basename($path)), glob("$this->folder/*"));
    }

    public function find($id): object
    {
        return json_decode(file_get_contents("$this->folder/$id"));
    }

    public function forget($id): bool
    {
        return unlink("$this->folder/$id");
    }
}

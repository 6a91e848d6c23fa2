<?php

declare(strict_types=1);

namespace App;

use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\Transport\Serialization\PhpSerializer;

/** Messenger's default serializer, and a header that `lane-by=/headers/tenant_id` can read. */
final class TenantSerializer extends PhpSerializer
{
    public function encode(Envelope $envelope): array
    {
        $tenant = $envelope->getMessage()->order->customer;
        return parent::encode($envelope) + ['headers' => ['tenant_id' => $tenant]];
    }
}
